"""Carries out the steps that wait for a state or let time pass. The deadlines come from the scheduler's promises."""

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
# The most times that a wait is extended to make up for time that a busy machine took away.
_MOST_EXTENSIONS = 5


class _Miss(NamedTuple):
    subject: Subject
    message: str
    # False if the history does not prove the miss.
    is_certain: bool


class Waits:
    def __init__(self, plan: Plan, journal: Journal, observers: Observers) -> None:
        self._plan = plan
        self._journal = journal
        self._world = journal.world
        self._observers = observers
        self._jobs_finished = 0
        # This much doubt about the time of an event counts in the scheduler's favour, as in every invariant.
        self._poll_margin_s = 2 * observers.tick_s
        # This is enough time to recover from a fault, to start a job, and for a command on the job to take effect.
        self.patience_s = sum(map(journal.limit, ("recovery_time", "start_time", "effect_time")))
        # When the test last acted on the cluster. A state that was seen before that time may be out of date.
        self.acted_at = 0.0
        self.told: set[str] = set()
        journal.judge.subscribe({JobSeen: self._count_finished, JobUnlisted: self._count_finished})
        self._acknowledged: Counter[str] = Counter()
        journal.judge.subscribe({Answer: self._count_acknowledged})
        self._trails: list[Arrivals | Departures] = []
        journal.judge.subscribe(dict.fromkeys(TOPICS, While(self._trails, self._update_trails)))

    def trigger(self, step: steps.When) -> Callable[[], bool]:
        """Returns a function that says whether the step's moment has come.

        No second source has to confirm the state.
        """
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
                misses[index] = _Miss(subject, f"{message}; it may have been in that state between two looks", False)
        due_at = began + within_s + self._world.coverage.lost_s(began, self._journal.recorder.now())
        wanted, limit = " or ".join(step.is_), show_amount(within_s, "seconds")
        for subject, came in ((it, arrivals.came[it.name]) for it in subjects if it.name in arrivals.came):
            if came.earliest > due_at:
                took = show_amount(came.earliest - began, "seconds")
                misses.append(_Miss(subject, f"took at least {took} to be {wanted}, and had {limit}", True))
            elif came.latest > due_at + self._poll_margin_s:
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
            # Thousands of jobs may have ended as wanted. Those jobs are checked again only at the very end.
            while unfinished and unfinished[0].state() in FINISHED and not lags(unfinished[0]):
                unfinished.popleft()
            subject = next(filter(lags, unfinished), None) or next(filter(lags, subjects), None)
            return not subject or is_lost(subject)

        def miss(subject: Subject) -> _Miss:
            state = subject.state() + ("" if subject.is_confirmed() else " only by the scheduler's account")
            waited = "" if subject.state() in FINISHED else f" after {show_amount(within_s, 'seconds')}"
            message = f"is {state}{waited}, and not {wanted}"
            is_untold = subject.waits_to_be_told and subject.name not in self.told
            if is_untold and subject.state() == "running" and "succeeded" in step.is_:
                message += "; its payload runs until a `finish` step, so add that step, or submit the payload `succeed`"
            return _Miss(subject, message, is_lost(subject) or self._lacking_s(began, within_s) < 1e-3)

        began = self._journal.recorder.now()
        within_s = self._journal.seconds(step.within) if step.within else self.patience_s
        while True:
            finished = self._jobs_finished
            is_in_time = await self._until(decided, within_s)
            # While other jobs keep finishing, the watched job may only be waiting for its turn, so the wait goes on.
            # After a violation the wait ends, because an accepted finding could make the turn take hours.
            if is_in_time or step.within or finished == self._jobs_finished or self._journal.judge.violations():
                break
        if step.may_fail:
            return []
        for _ in range(_MOST_EXTENSIONS):
            if not is_in_time and (lacking_s := self._lacking_s(began, within_s)) >= 1e-3:
                is_in_time = await self._until(decided, lacking_s)
        # A change just before the deadline may not have been seen yet.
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
        # A scheduler that is slow to answer must not make the expected time longer.
        due_at, end = min(start, began + self._poll_margin_s) + for_s, start + for_s
        with self._following(Departures(subjects, step.stays, start)) as departures:
            await self._until(lambda: departures.left, for_s)
            is_watched = departures.left or (
                await self._observers.catch_up(aspect, end) and self._world.coverage.covers(aspect, start, end)
            )
        should = f"but should stay {wanted} for {show_amount(for_s, 'seconds')}"
        changes = ((it, departures.left[it.name]) for it in subjects if it.name in departures.left)
        # A change that was seen only after the deadline may also have happened after the deadline.
        self._give_up([_Miss(it, f"is {left.state}, {should}", left.latest <= due_at) for it, left in changes])
        if not is_watched:
            raise unobserved

    async def settle(self) -> None:
        journal = self._journal
        await self._observers.catch_up()
        # A missed deadline shows only in a later heartbeat or poll.
        margin_s = 2 * BEAT_S + 2 * self._observers.tick_s
        longest_s = max(journal.limit(name) for name, limit in LIMITS.items() if limit.unit == "seconds")
        # Each retry sets a new deadline, up to the cap.
        bound_s = (journal.limit("retry_cap") + 3) * (longest_s + margin_s)
        now, began = journal.recorder.now, journal.recorder.now()
        # The last deadline is not checked at each event, because finding it takes a pass over every job.
        while now() <= journal.judge.last_deadline(now()) + margin_s:
            if journal.elapsed_s(began) > bound_s:
                raise Abandoned(f"the cluster did not settle in {show_amount(bound_s, 'seconds')}")
            await journal.sleep(self._observers.tick_s)
        await self._observers.catch_up()

    def _lacking_s(self, began: float, within_s: float) -> float:
        """Returns how much of the allowed time the scheduler has not had yet, because the test machine was busy."""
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
        """Records the certain misses, and abandons the run unless every miss is an accepted finding."""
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
        """Waits for the condition. A new violation abandons the run, because the wanted state may then never come."""
        count, has_cases = self._journal.verdicts.count_unaccepted, self._journal.judge.has_cases
        before = count()
        met = await self._journal.until(lambda: condition() or (has_cases() and count() > before), within_s)
        if met and not condition():
            raise Abandoned("a promise was broken")
        return met

    def _update_trails(self, event: Event) -> None:
        for trail in self._trails:
            trail.take(event)

    def _count_acknowledged(self, event: Answer) -> None:
        command = self._world.commands.current
        verb = "submit" if isinstance(command, Submission) else getattr(command, "verb", "depend")
        self._acknowledged[verb] += event.reply == "acknowledged"

    def _count_finished(self, event: JobSeen | JobUnlisted) -> None:
        self._jobs_finished += isinstance(event, JobUnlisted) or event.state in FINISHED
