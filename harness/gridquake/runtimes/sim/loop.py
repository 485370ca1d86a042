"""An event loop whose clock jumps to the next timer whenever nothing is ready, and that can freeze a process."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import Context, ContextVar
from heapq import heapify, heappop, heappush
from itertools import count
from typing import Any, NoReturn

from gridquake.runtimes.protocol import HarnessError

# The virtual process that a task or a callback belongs to.
OWNER: ContextVar[object] = ContextVar("owner")


class VirtualLoop(asyncio.BaseEventLoop):
    _ready: deque[Any]
    _stopping: bool

    def __init__(self) -> None:
        super().__init__()
        self._now = 0.0
        # Timers that are due at one moment fire in the order in which they were set.
        self._timers: list[tuple[float, int, asyncio.TimerHandle]] = []
        self._numbers = count()
        self._sweep_at = 1000
        # For each frozen owner, what it would have run.
        self._frozen: dict[object, list[asyncio.Handle]] = {}

    def time(self) -> float:
        return self._now

    def call_at(  # type: ignore[override]
        self, when: float, callback: Callable[..., object], *arguments: Any, context: Context | None = None
    ) -> asyncio.TimerHandle:
        timer = asyncio.TimerHandle(when, callback, arguments, self, context)
        heappush(self._timers, (when, next(self._numbers), timer))
        return timer

    def freeze(self, owner: object) -> None:
        self._frozen.setdefault(owner, [])

    def thaw(self, owner: object, after_s: float = 0.0) -> None:
        if held := self._frozen.pop(owner, None):
            self.call_later(after_s, self._ready.extend, held, context=Context())

    def run_in_executor(self, *_: Any) -> NoReturn:  # type: ignore[override]
        raise HarnessError("virtual time cannot wait for a thread")

    def _run_once(self) -> None:
        ready, frozen = self._ready, self._frozen
        if not ready and not self._stopping:
            self._advance()
        for _ in range(len(ready)):
            handle = ready.popleft()
            if frozen and (owner := handle._context.get(OWNER)) in frozen:
                frozen[owner].append(handle)
            elif not handle._cancelled:
                handle._run()

    def _advance(self) -> None:
        timers = self._timers
        # Most time-outs are cancelled long before they are due.
        if len(timers) > self._sweep_at:
            timers[:] = [entry for entry in timers if not entry[2].cancelled()]
            heapify(timers)
            self._sweep_at = 2 * len(timers) + 1000
        while timers and timers[0][2].cancelled():
            heappop(timers)
        if not timers:
            raise HarnessError("the simulation is deadlocked: nothing is ready and no timer is set")
        self._now = max(self._now, timers[0][0])
        while timers and timers[0][0] <= self._now:
            self._ready.append(heappop(timers)[2])

    def _write_to_self(self) -> None:
        pass


def running_loop() -> VirtualLoop:
    loop = asyncio.get_running_loop()
    assert isinstance(loop, VirtualLoop)
    return loop
