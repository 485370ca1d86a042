"""Lets ordinary code call into an event loop.

Virtual time moves only during a call. A loop in real time has its own thread, so that the observers keep working
between calls.
"""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import wait
from typing import Any, TypeVar

from gridquake.runner.interrupts import cancelling_first
from gridquake.runtimes.protocol import Runtime

T = TypeVar("T")
_STOP_POLL_S = 0.2


class Driver:
    def __init__(self, runtime: type[Runtime]) -> None:
        self._loop = runtime.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True) if runtime.is_real else None
        if self._thread:
            self._thread.start()

    def call(self, work: Coroutine[Any, Any, T], stop: threading.Event | None = None) -> T:
        """Runs `work` on the loop and returns its result. An interrupt cancels the work.

        Only the main thread receives Ctrl-C, so the main thread sets `stop` to interrupt the other threads.
        """
        if self._thread:
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
            try:
                while stop and not wait([future], _STOP_POLL_S).done:
                    if stop.is_set():
                        raise KeyboardInterrupt
                return future.result()
            finally:
                future.cancel()
        task = self._loop.create_task(work)
        try:
            with cancelling_first(task):
                return self._loop.run_until_complete(task)
        finally:
            task.cancel()

    def begin(self, work: Coroutine[Any, Any, None]) -> None:
        """Starts `work` and does not wait for its end. This works only on a loop in real time."""
        asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self) -> None:
        self.call(_cancel_the_rest())
        if self._thread:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
        self._loop.close()


async def _cancel_the_rest() -> None:
    while others := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
