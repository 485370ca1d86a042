"""Records, saves and judges the events of a run as they happen, and lets steps wait for a condition."""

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

# The file is flushed after these events. `Watching` comes several times a second, so a killed run loses little.
_FLUSHED = (Watching, FaultOrdered, Ended)


class Journal:
    def __init__(self, header: Header, file: BinaryIO | None, plan: Plan) -> None:
        self.verdicts = VerdictBuilder(header, plan.known, plan.setup.folder.file.stock_findings)
        self.judge = self.verdicts.judge
        self.world = self.judge.world
        self._loop = asyncio.get_running_loop()
        self.recorder = Recorder(self._loop.time, self._take)
        # The first error in the harness. After such an error, the run cannot pass.
        self.failure: BaseException | None = None
        self._file = file
        # A run in virtual time needs no flushing, because the buffer fills in a moment.
        self._flushed = _FLUSHED if plan.setup.runtime_type.is_real else ()
        self._waiting: dict[asyncio.Future[None], Callable[[], object]] = {}
        self._will_wake = False
        self._has_failed = asyncio.Event()
        # Waiters are woken in their own context. A simulated process may record an event and be frozen right after.
        self._own_context = Context()
        if file:
            file.write(encode_line(header))
            file.flush()

    def limit(self, name: str) -> float:
        """Returns the promised limit, or a default if the scheduler promises none. Use this only to pace the run."""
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
        """Returns the seconds that have passed, without the time for which the test machine stood still."""
        now = self.recorder.now()
        return now - since - self.world.coverage.stalled_s(since, now)

    async def until(self, condition: Callable[[], object], within_s: float) -> bool:
        """Waits until the condition holds, and returns whether that happened in time."""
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
        """Wakes only the tasks whose wait may be over.

        Most events end no wait, and a check costs less than a wake-up.
        """
        self._will_wake = False
        for news, condition in self._waiting.items():
            try:
                is_over = self.failure or condition()
            except Exception:
                # The waiting task will meet the same error when it checks the condition.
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
        # No error may escape from here. The caller may be a simulated process, which would seem to have crashed.
        try:
            # The last event is judged before it is saved. An invariant that has raised an exception turns the end into
            # an error, and the file must say so.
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
