"""A cheaper `asyncio.timeout` for a task that makes many requests in a row. One timer serves all the requests."""

import asyncio
from math import inf
from types import TracebackType


class Watchdog:
    """Raises TimeoutError from each `with` block that takes too long.

    Only the task that made the watchdog may use it.
    """

    def __init__(self, timeout_s: float) -> None:
        task = asyncio.current_task()
        assert task
        self._task, self._loop = task, task.get_loop()
        self._timeout_s = timeout_s
        self._due_at = inf
        self._is_set = self._has_cancelled = False

    def __enter__(self) -> None:
        self._due_at = self._loop.time() + self._timeout_s
        if not self._is_set:
            self._set()

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        self._due_at = inf
        if self._has_cancelled:
            self._has_cancelled = False
            # Other code may have cancelled the task as well.
            if not self._task.uncancel() and kind is asyncio.CancelledError:
                raise TimeoutError from error

    def _set(self) -> None:
        self._is_set = True
        self._loop.call_at(self._due_at, self._on_timer, self._due_at)

    def _on_timer(self, set_for: float) -> None:
        self._is_set = False
        if self._due_at == set_for:
            self._has_cancelled = self._task.cancel()
        elif self._due_at < inf:
            self._set()
