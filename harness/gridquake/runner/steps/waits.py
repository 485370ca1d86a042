"""The steps that let time pass. They wait for states, and their deadlines come from the promises."""

from collections import Counter, deque
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from gridquake.history.events import (
    FINISHED,
    Answer,
    Aspect,
    Event,
    ExpectationBroken,
    JobSeen,
    JobUnlisted,
    Submission,
)
from gridquake.history.promises import LIMITS, show_amount
from gridquake.invariants.dispatch import While
from gridquake.planning.plan import Plan
from gridquake.runner.errors import Abandoned
from gridquake.runner.observing.journal import Journal
from gridquake.runner.observing.observers import Observers
from gridquake.runner.steps.subjects import Subject, subjects_of
from gridquake.runner.steps.trails import TOPICS, Arrivals, Departures
from gridquake.scenario import steps
from gridquake.scenario.catalogue import BEAT_S

_Trail = TypeVar("_Trail", Arrivals, Departures)
_MOST_ACCUSED = 100
# How often a wait is made longer for the time that a busy machine has taken from it.
_MOST_EXTENSIONS = 5


class _Miss(NamedTuple):
    subject: Subject
    message: str
    # If not, the record leaves it open.
    is_certain: bool


class Waits:
    def __init__(self, plan: Plan, journal: Journal, observers: Observers) -> None:
        self._plan = plan
        self._journal = journal
        self._world = journal.world
        self._observers = observers
        self._jobs_finished = 0
        # So much doubt about when a thing happened is the scheduler's, as under every invariant.
        self._a_look_s = 2 * observers.tick_s
        # Enough for a fault to be recovered from, a job to start, and a command on it to take effect.
        self.patience_s = sum(map(journal.limit, ("recovery_time", "start_time", "effect_time")))
        # What was seen before the test last acted on the cluster says nothing of now.
        self.acted_at = 0.0
        self.told: set[str] = set()
        journal.judge.subscribe({JobSeen: self._count_finished, JobUnlisted: self._count_finished})
        self._acknowledged: Counter[str] = Counter()
        journal.judge.subscribe({Answer: self._count_acknowledged})
        self._trails: list[Arrivals | Departures] = []
        journal.judge.subscribe(dict.fromkeys(TOPICS, While(self._trails, self._lengthen_trails)))

    def trigger(self, step: steps.When) -> Callable[[], bool]:
        """Whether the moment has come. It waits for no second source to agree."""
        if verb := step.acknowledged:
            before = self._acknowledged[verb]
            return lambda: self._acknowledged[verb] > before
        subjects, _ = self._subjects(step)
        return lambda: all(subject.state() in step.is_ for subject in subjects)

    async def wait(self, step: steps.Wait) -> None:
        subjects, aspect = self._subjects(step)
        if step.within and not step.may_fail:
            await self._wait_strictly(step, subjects, aspect, self._journal.seconds(step.within))
        elif misses := await self._wait(step, subjects, aspect, ()):
            self._give_up([miss._replace(is_certain=False) for miss in misses[:1]])

    async def _wait_strictly(self, step: steps.Wait, subjects: list[Subject], aspect: Aspect, within_s: float) -> None:
        began = self._journal.recorder.now()
        with self._following(Arrivals(subjects, step.is_, self.acted_at)) as arrivals:
            misses = await self._wait(step, subjects, aspect, arrivals.came)
        for index, (subject, message, _) in enumerate(misses):
            if subject.name in arrivals.in_doubt or (not step.host and self._has_run_already(subject.name, step.is_)):
                misses[index] = _Miss(subject, f"{message}; it may have been so between two looks", False)
        due_at = began + within_s + self._world.coverage.lost_s(began, self._journal.recorder.now())
        wanted, limit = " or ".join(step.is_), show_amount(within_s, "seconds")
        for subject, came in ((it, arrivals.came[it.name]) for it in subjects if it.name in arrivals.came):
            if came.earliest > due_at:
                took = show_amount(came.earliest - began, "seconds")
                misses.append(_Miss(subject, f"took at least {took} to be {wanted}, and had {limit}", True))
            elif came.latest > due_at + self._a_look_s:
                misses.append(
                    _Miss(subject, f"could not be observed, and so may not have been {wanted} in time", False)
                )
        self._give_up(misses)

    async def _wait(
        self, step: steps.Wait, subjects: list[Subject], aspect: Aspect, came: Container[str]
    ) -> list[_Miss]:
        wanted, unfinished = " or ".join(step.is_), deque(subjects)

        def lags(subject: Subject) -> bool:
            return not (subject.is_in(step.is_) or subject.name in came)

        def is_lost(subject: Subject) -> bool:
            return subject.state() in FINISHED and subject.state() not in step.is_

        def decided() -> bool:
            if self._world.coverage.watched_until(aspect) < self.acted_at:
                return False
            # There may be thousands that have ended as wanted. They are gone over again only at the last.
            while unfinished and unfinished[0].state() in FINISHED and not lags(unfinished[0]):
                unfinished.popleft()
            subject = next(filter(lags, unfinished), None) or next(filter(lags, subjects), None)
            return not subject or is_lost(subject)

        def miss(subject: Subject) -> _Miss:
            state = subject.state() + ("" if subject.borne_out() else " only by the scheduler's account")
            waited = "" if subject.state() in FINISHED else f" after {show_amount(within_s, 'seconds')}"
            message = f"is {state}{waited}, and not {wanted}"
            is_untold = subject.waits_to_be_told and subject.name not in self.told
            if is_untold and subject.state() == "running" and "succeeded" in step.is_:
                message += "; its payload runs until a `finish` step, so add one, or submit the payload `succeed`"
            return _Miss(subject, message, is_lost(subject) or self._lacking_s(began, within_s) < 1e-3)

        began = self._journal.recorder.now()
        within_s = self._journal.seconds(step.within) if step.within else self.patience_s
        while True:
            finished = self._jobs_finished
            is_in_time = await self._until(decided, within_s)
            # While jobs keep finishing, ours may only be waiting its turn. But an accepted finding can make that hours.
            if is_in_time or step.within or finished == self._jobs_finished or self._journal.judge.violations():
                break
        if step.may_fail:
            return []
        for _ in range(_MOST_EXTENSIONS):
            if not is_in_time and (lacking_s := self._lacking_s(began, within_s)) >= 1e-3:
                is_in_time = await self._until(decided, lacking_s)
        # What happened just inside the time may not have been seen yet.
        if not decided() and not await self._observers.catch_up(aspect):
            raise Abandoned(f"{subjects[0].title} could not be observed, so it is not known to be {wanted}")
        return [miss(it) for it in filter(lags, subjects) if is_lost(it) or not is_in_time]

    async def expect(self, step: steps.Expect) -> None:
        subjects, aspect = self._subjects(step)
        wanted, for_s = " or ".join(step.stays), self._journal.seconds(step.for_)
        unobserved = Abandoned(f"{subjects[0].title} could not be observed, so it is not known to stay {wanted}")
        began = self._journal.recorder.now()
        if not await self._observers.catch_up(aspect):
            raise unobserved
        start = self._journal.recorder.now()
        # A scheduler that is slow to answer must not make the time longer.
        due_at, end = min(start, began + self._a_look_s) + for_s, start + for_s
        with self._following(Departures(subjects, step.stays, start)) as departures:
            await self._until(lambda: departures.left, for_s)
            is_watched = departures.left or (
                await self._observers.catch_up(aspect, end) and self._world.coverage.covers(aspect, start, end)
            )
        should = f"but should stay {wanted} for {show_amount(for_s, 'seconds')}"
        changes = ((it, departures.left[it.name]) for it in subjects if it.name in departures.left)
        # A change that was seen only afterwards may have come afterwards, too.
        self._give_up([_Miss(it, f"is {left.state}, {should}", left.latest <= due_at) for it, left in changes])
        if not is_watched:
            raise unobserved

    async def settle(self) -> None:
        journal = self._journal
        await self._observers.catch_up()
        # A broken deadline shows only in a beat or a look that comes after it.
        margin_s = 2 * BEAT_S + 2 * self._observers.tick_s
        longest_s = max(journal.limit(name) for name, limit in LIMITS.items() if limit.unit == "seconds")
        # Each retry sets a new deadline, up to the cap.
        bound_s = (journal.limit("retry_cap") + 3) * (longest_s + margin_s)
        now, began = journal.recorder.now, journal.recorder.now()
        # Not at each event: finding the last deadline takes a pass over every job.
        while now() <= journal.judge.last_deadline(now()) + margin_s:
            if journal.elapsed_s(began) > bound_s:
                raise Abandoned(f"the cluster did not settle in {show_amount(bound_s, 'seconds')}")
            await journal.sleep(self._observers.tick_s)
        await self._observers.catch_up()

    def _lacking_s(self, began: float, within_s: float) -> float:
        """Returns how much of its time the scheduler has not had yet, because the test machine was busy."""
        now = self._journal.recorder.now()
        return within_s - (now - began - self._world.coverage.lost_s(began, now))

    def _subjects(self, step: steps.Watch) -> tuple[list[Subject], Aspect]:
        aspect = "jobs" if step.job else self._observers.on_hosts if step.witness else "daemons"
        return subjects_of(step, self._plan, self._world), aspect

    def _has_run_already(self, name: str, wanted: list[str]) -> bool:
        job = self._world.job(name)
        has_ended_by_itself = job.exit_code is not None or bool(job.attempts and not job.starts)
        return "running" in wanted and job.state in FINISHED and has_ended_by_itself

    def _give_up(self, misses: list[_Miss]) -> None:
        """Unless there are none, or all are accepted findings."""
        for subject, message, _ in [miss for miss in misses if miss.is_certain][:_MOST_ACCUSED]:
            job, host = (None, subject.name) if subject.is_a_host else (subject.name, None)
            self._journal.record(ExpectationBroken(subject.title, message, job, host))
        if misses and not (all(miss.is_certain for miss in misses) and self._journal.verdicts.accepts_all()):
            subject, message, _ = max(misses, key=lambda miss: miss.is_certain)
            raise Abandoned(f"{subject.title} {message}")

    @contextmanager
    def _following(self, trail: _Trail) -> Iterator[_Trail]:
        self._trails.append(trail)
        try:
            yield trail
        finally:
            self._trails.remove(trail)

    async def _until(self, condition: Callable[[], object], within_s: float) -> bool:
        """Gives up at a new violation: the state that is waited for may then never come."""
        count, has_cases = self._journal.verdicts.count_unaccepted, self._journal.judge.has_cases
        before = count()
        met = await self._journal.until(lambda: condition() or (has_cases() and count() > before), within_s)
        if met and not condition():
            raise Abandoned("a promise was broken")
        return met

    def _lengthen_trails(self, event: Event) -> None:
        for trail in self._trails:
            trail.take(event)

    def _count_acknowledged(self, event: Answer) -> None:
        command = self._world.commands.current
        verb = "submit" if isinstance(command, Submission) else getattr(command, "verb", "depend")
        self._acknowledged[verb] += event.reply == "acknowledged"

    def _count_finished(self, event: JobSeen | JobUnlisted) -> None:
        self._jobs_finished += isinstance(event, JobUnlisted) or event.state in FINISHED
