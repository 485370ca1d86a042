"""An event loop whose clock jumps to the next timer whenever nothing is ready to run."""

import asyncio
from typing import Any, NoReturn

from gridquake.runtimes.protocol import HarnessError


class VirtualLoop(asyncio.BaseEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._now = 0.0
        # The base class sleeps by calling `_selector.select`.
        self._selector = self

    def time(self) -> float:
        return self._now

    def select(self, timeout_s: float | None) -> list[Any]:
        if timeout_s is None:
            raise HarnessError("the simulation is deadlocked: nothing is ready and no timer is set")
        self._now += timeout_s
        return []

    def run_in_executor(self, *_: Any) -> NoReturn:  # type: ignore[override]
        raise HarnessError("virtual time cannot wait for a thread")

    def _process_events(self, _: list[Any]) -> None:
        pass

    def _write_to_self(self) -> None:
        pass
