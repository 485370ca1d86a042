"""The steps that let time pass. They wait for states, and their deadlines come from the promises."""

from collections import Counter, deque
from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial
from math import inf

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
from gridquake.runner.arrivals import TOPICS, Arrivals
from gridquake.runner.errors import Abandoned
from gridquake.runner.journal import Journal
from gridquake.runner.observers import Observers
from gridquake.runner.plan import Member, Plan
from gridquake.scenario import steps
from gridquake.scenario.catalogue import BEAT_S


@dataclass(frozen=True)
class _Subject:
    name: str
    title: str
    state: Callable[[], str]
    # Whether the witness bears the state out. The scheduler's word may come a moment before its record.
    borne_out: Callable[[], bool] = lambda: True
    # A job that only a `finish` step ends, and that has had none.
    is_untold: Callable[[], bool] = lambda: False

    def is_in(self, states: list[str]) -> bool:
        return self.state() in states and self.borne_out()


class Waits:
    def __init__(self, plan: Plan, journal: Journal, observers: Observers) -> None:
        self._plan = plan
        self._journal = journal
        self._world = journal.world
        self._observers = observers
        self._jobs_finished = 0
        # Enough for a fault to be recovered from, a job to start, and a command on it to take effect.
        self.patience_s = sum(map(journal.limit, ("recovery_time", "start_time", "effect_time")))
        # What was seen before the test last acted on the cluster says nothing of now.
        self.acted_at = 0.0
        self.told: set[str] = set()
        journal.judge.subscribe({JobSeen: self._count_finished, JobUnlisted: self._count_finished})
        self._acknowledged: Counter[str] = Counter()
        journal.judge.subscribe({Answer: self._count_acknowledged})
        self._arrivals: list[Arrivals] = []
        journal.judge.subscribe(dict.fromkeys(TOPICS, While(self._arrivals, self._note_arrivals)))

    def trigger(self, step: steps.When) -> Callable[[], bool]:
        """Whether the moment has come. It waits for no second source to agree."""
        if verb := step.acknowledged:
            before = self._acknowledged[verb]
            return lambda: self._acknowledged[verb] > before
        subjects, _ = self._subjects(step)
        return lambda: all(subject.state() in step.is_ for subject in subjects)

    async def wait(self, step: steps.Wait) -> None:
        subjects, aspect = self._subjects(step)
        if not step.within or step.may_fail:
            await self._wait(step, subjects, aspect, ())
            return
        by_name, ends = {subject.name: subject for subject in subjects}, {*step.is_} <= {"succeeded", "failed", "gone"}
        self._arrivals.append(
            arrivals := Arrivals(by_name, lambda it: by_name[it].is_in(step.is_), waits_for_an_end=ends)
        )
        began, within_s = self._journal.recorder.now(), self._journal.seconds(step.within)
        try:
            await self._wait(step, subjects, aspect, arrivals.came)
        finally:
            self._arrivals.remove(arrivals)
        due_at = began + within_s + self._world.coverage.stalled_s(began, self._journal.recorder.now())
        for name, (earliest, latest) in sorted(arrivals.came.items(), key=lambda each: each[1], reverse=True):
            title, wanted, limit = by_name[name].title, " or ".join(step.is_), show_amount(within_s, "seconds")
            if earliest > due_at:
                message = f"took at least {show_amount(earliest - began, 'seconds')} to be {wanted}, and had {limit}"
                self._journal.record(ExpectationBroken(title, message))
                raise Abandoned(f"{title} {message}")
            # One look's worth of doubt is the scheduler's, as under every invariant.
            if latest > due_at + 2 * self._observers.tick_s:
                raise Abandoned(f"{title} could not be observed, so it is not known to be {wanted} within {limit}")

    async def _wait(self, step: steps.Wait, subjects: list[_Subject], aspect: Aspect, came: Container[str]) -> None:
        wanted, unfinished = " or ".join(step.is_), deque(subjects)
        starts = {it.name: self._world.job(it.name).starts for it in subjects} if "queued" in step.is_ else {}

        def lags(subject: _Subject) -> bool:
            return not (subject.is_in(step.is_) or subject.name in came)

        def straggler() -> _Subject | None:
            return next(filter(lags, subjects), None)

        def decided() -> bool:
            if self._world.coverage.watched_until(aspect) < self.acted_at:
                return False
            # There may be thousands that have ended as wanted. They are gone over again only at the last.
            while unfinished and unfinished[0].state() in FINISHED and not lags(unfinished[0]):
                unfinished.popleft()
            subject = next(filter(lags, unfinished), None) or straggler()
            return not subject or (subject.state() in FINISHED and subject.state() not in step.is_)

        within_s = self._journal.seconds(step.within) if step.within else self.patience_s
        while True:
            finished = self._jobs_finished
            # While jobs keep finishing, ours may only be waiting its turn.
            if await self._until(decided, within_s) or step.within or finished == self._jobs_finished:
                break
        if step.may_fail:
            return
        # What happened just inside the time may not have been seen yet.
        if not decided() and not await self._observers.catch_up(aspect):
            raise Abandoned(f"{subjects[0].title} could not be observed, so it is not known to be {wanted}")
        if not (subject := straggler()):
            return
        state = subject.state() + ("" if subject.borne_out() else " only by the scheduler's account")
        waited = "" if subject.state() in FINISHED else f" after {show_amount(within_s, 'seconds')}"
        message = f"is {state}{waited}, and not {wanted}"
        job = None if step.host else self._world.job(subject.name)
        if job and (("running" in step.is_ and job.exit_code is not None) or job.starts > starts.get(job.name, inf)):
            message += "; it may have been so between two looks"
        elif step.within:
            self._journal.record(ExpectationBroken(subject.title, message))
        if subject.state() == "running" and "succeeded" in step.is_ and subject.is_untold():
            message += "; its payload runs until a `finish` step, so add one, or submit the payload `succeed`"
        raise Abandoned(f"{subject.title} {message}")

    async def expect(self, step: steps.Expect) -> None:
        subjects, aspect = self._subjects(step)
        wanted, for_s = " or ".join(step.stays), self._journal.seconds(step.for_)
        unobserved = Abandoned(f"{subjects[0].title} could not be observed, so it is not known to stay {wanted}")

        def strayed() -> _Subject | None:
            for subject in subjects:
                if subject.state() not in step.stays:
                    return subject
            return None

        if not await self._observers.catch_up(aspect):
            raise unobserved
        start = self._journal.recorder.now()
        end = start + for_s
        await self._until(strayed, for_s)
        watched = strayed() or (
            await self._observers.catch_up(aspect, end) and self._world.coverage.covers(aspect, start, end)
        )
        if subject := strayed():
            message = f"is {subject.state()}, but should stay {wanted} for {show_amount(for_s, 'seconds')}"
            # A change that was seen only afterwards may have come afterwards, too.
            if self._journal.recorder.now() <= end:
                self._journal.record(ExpectationBroken(subject.title, message))
            raise Abandoned(f"{subject.title} {message}")
        if not watched:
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
        while now() <= journal.judge.last_deadline() + margin_s:
            if journal.elapsed_s(began) > bound_s:
                raise Abandoned(f"the cluster did not settle in {show_amount(bound_s, 'seconds')}")
            await journal.sleep(self._observers.tick_s)
        await self._observers.catch_up()

    def _subjects(self, step: steps.Watch) -> tuple[list[_Subject], Aspect]:
        plan, world = self._plan, self._world
        if step.job:
            return [self._job_subject(member) for member in plan.members(step, "job", step.job)], "jobs"
        if step.witness:
            names = [member.name for member in plan.members(step, "witness", step.witness)]
            state = lambda name: world.job(name).process_state or "unstarted"  # noqa: E731
            return [
                _Subject(name, f"the process of job {name}", partial(state, name)) for name in names
            ], self._observers.on_hosts
        hosts = plan.hosts(step, "host", step.host)
        return [_Subject(host, f"host {host}", partial(self._host_state, host)) for host in hosts], "daemons"

    def _job_subject(self, member: Member) -> _Subject:
        job, unwitnessed = self._world.job(member.name), bool(member.request.payload.unwitnessed)

        def borne_out() -> bool:
            if job.state == "succeeded":
                return unwitnessed or job.exit_code is not None
            return unwitnessed or job.state != "running" or (job.process_state == "running" and job.starts >= job.spans)

        def is_untold() -> bool:
            return member.request.payload.waits in ("until-told", "stubbornly") and job.name not in self.told

        return _Subject(job.name, f"job {job.name}", lambda: job.state or "unlisted", borne_out, is_untold)

    def _host_state(self, host: str) -> str:
        return "up" if self._world.is_up(host) else "down"

    async def _until(self, condition: Callable[[], object], within_s: float) -> bool:
        """Gives up at a new violation: the state that is waited for may then never come."""
        count, has_suspicions = self._journal.referee.count_unaccepted, self._journal.judge.has_suspicions
        before = count()
        met = await self._journal.until(lambda: condition() or (has_suspicions() and count() > before), within_s)
        if met and not condition():
            raise Abandoned("a promise was broken")
        return met

    def _note_arrivals(self, event: Event) -> None:
        for arrivals in self._arrivals:
            arrivals.take(event)

    def _count_acknowledged(self, event: Answer) -> None:
        command = self._world.answered
        verb = "submit" if isinstance(command, Submission) else getattr(command, "verb", "depend")
        self._acknowledged[verb] += event.reply == "acknowledged"

    def _count_finished(self, event: JobSeen | JobUnlisted) -> None:
        self._jobs_finished += isinstance(event, JobUnlisted) or event.state in FINISHED
