"""A history as it is being written: recorded, saved, judged, and there to be waited on."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import BinaryIO

from gridquake.history.events import Ended, Event, FaultOrdered, Watching
from gridquake.history.jsonl import Header, encode_line
from gridquake.history.promises import LIMITS
from gridquake.history.recorder import Recorder
from gridquake.runner.plan import Plan
from gridquake.runner.verdict import Referee
from gridquake.scenario.amounts import Duration

# Sources vouch several times a second, so a run that is killed loses little.
_FLUSHED = (Watching, FaultOrdered, Ended)


class Journal:
    def __init__(self, header: Header, file: BinaryIO | None, plan: Plan) -> None:
        self.referee = Referee(header, plan.known, plan.setup.folder.file.stock_findings)
        self.judge = self.referee.judge
        self.world = self.judge.world
        self.recorder = Recorder(asyncio.get_running_loop().time, self._take)
        # The first thing that went wrong in the harness. Nothing can pass after it.
        self.failure: BaseException | None = None
        self._file = file
        self._changed, self._failed = asyncio.Event(), asyncio.Event()
        if file:
            file.write(encode_line(header))

    def limit(self, name: str) -> float:
        """For pacing the run, which needs a number even where the scheduler promises none."""
        promised = self.world.limits[name]
        return promised if promised < inf else LIMITS[name].default or 0

    def seconds(self, duration: Duration) -> float:
        return duration.times * self.limit(duration.promise) if duration.promise else duration.seconds

    def record(self, event: Event, earliest: float | None = None) -> None:
        self.recorder.record("runner", event, earliest)

    def fail(self, failure: BaseException) -> None:
        self.failure = self.failure or failure
        self._failed.set()
        self._changed.set()

    async def until(self, condition: Callable[[], object], within_s: float) -> bool:
        return await self._wait(condition, within_s, self._changed)

    async def _wait(self, condition: Callable[[], object], within_s: float, news: asyncio.Event) -> bool:
        """Time for which the test machine stood still does not count."""
        start = now = self.recorder.now()
        while not self._holds(condition):
            left_s = start + within_s + self.world.coverage.stalled_s(start, now) - now
            if left_s < 1e-5:
                return False
            with suppress(TimeoutError):
                async with asyncio.timeout(left_s if left_s < inf else None):
                    while not self._holds(condition):
                        news.clear()
                        await news.wait()
                    return True
            now = self.recorder.now()
        return True

    def _holds(self, condition: Callable[[], object]) -> bool:
        if self.failure:
            raise self.failure
        return bool(condition())

    async def let_pass(self, duration: Duration) -> None:
        await self.sleep(self.seconds(duration))

    async def sleep(self, seconds: float) -> None:
        await self._wait(lambda: False, seconds, self._failed)

    def _take(self, event: Event) -> None:
        # Whoever recorded the event may be a simulated process, which would take the blame.
        try:
            if self._file:
                self._file.write(encode_line(event))
                if isinstance(event, _FLUSHED):
                    self._file.flush()
            self.judge.observe(event)
        except Exception as error:
            self.fail(error)
        self._changed.set()
