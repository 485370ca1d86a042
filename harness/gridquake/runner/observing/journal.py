"""A history as it is being written: recorded, saved, judged, and there to be waited on."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from math import inf
from typing import BinaryIO

from gridquake.history.events import Ended, Event, FaultOrdered, Watching
from gridquake.history.jsonl import Header, encode_line
from gridquake.history.promises import LIMITS
from gridquake.history.recorder import Recorder
from gridquake.planning.plan import Plan
from gridquake.scenario.amounts import Duration
from gridquake.verdicts.builder import VerdictBuilder

# Sources vouch several times a second, so a run that is killed loses little.
_FLUSHED = (Watching, FaultOrdered, Ended)


class Journal:
    def __init__(self, header: Header, file: BinaryIO | None, plan: Plan) -> None:
        self.verdicts = VerdictBuilder(header, plan.known, plan.setup.folder.file.stock_findings)
        self.judge = self.verdicts.judge
        self.world = self.judge.world
        self._loop = asyncio.get_running_loop()
        self.recorder = Recorder(self._loop.time, self._take)
        # The first thing that went wrong in the harness. Nothing can pass after it.
        self.failure: BaseException | None = None
        self._file = file
        # Virtual time fills a buffer in a moment.
        self._flushed = _FLUSHED if plan.setup.runtime_type.is_real else ()
        self._waiting: dict[asyncio.Future[None], Callable[[], object]] = {}
        self._will_wake = False
        self._has_failed = asyncio.Event()
        # Whoever records an event may be a simulated process, which may be frozen next.
        self._own_context = Context()
        if file:
            file.write(encode_line(header))
            file.flush()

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
        self._has_failed.set()
        self._wake()

    def elapsed_s(self, since: float) -> float:
        """Time for which the test machine stood still does not count."""
        now = self.recorder.now()
        return now - since - self.world.coverage.stalled_s(since, now)

    async def until(self, condition: Callable[[], object], within_s: float) -> bool:
        start = self.recorder.now()
        while not self._holds(condition):
            if (left_s := within_s - self.elapsed_s(start)) < 1e-5:
                return False
            with suppress(TimeoutError):
                async with asyncio.timeout(left_s if left_s < inf else None):
                    while not self._holds(condition):
                        await (self._has_failed.wait() if condition is _never else self._news_for(condition))
                    return True
        return True

    async def _news_for(self, condition: Callable[[], object]) -> None:
        self._waiting[news := self._loop.create_future()] = condition
        try:
            await news
        finally:
            del self._waiting[news]

    def _wake(self) -> None:
        """Only those whose wait may be over: most events end none, and waking a task costs more than asking."""
        self._will_wake = False
        for news, condition in self._waiting.items():
            try:
                is_over = self.failure or condition()
            except Exception:
                # Its own task will meet the same error.
                is_over = True
            if is_over and not news.done():
                news.set_result(None)

    def _holds(self, condition: Callable[[], object]) -> bool:
        if self.failure:
            raise self.failure
        return bool(condition())

    async def let_pass(self, duration: Duration) -> None:
        await self.sleep(self.seconds(duration))

    async def sleep(self, seconds: float) -> None:
        await self.until(_never, seconds)

    def _take(self, event: Event) -> None:
        # Whoever recorded the event may be a simulated process, which would take the blame.
        try:
            # An invariant that has failed turns the end into an error, and the file must say so.
            if is_the_end := type(event) is Ended:
                self.judge.observe(event)
            if self._file:
                self._file.write(encode_line(event))
                if type(event) in self._flushed:
                    self._file.flush()
            if not is_the_end:
                self.judge.observe_all((event,))
        except Exception as error:
            self.fail(error)
        if self._waiting and not self._will_wake:
            self._will_wake = True
            self._loop.call_soon(self._wake, context=self._own_context)


def _never() -> bool:
    return False
