"""A job is stuck if all stands still beside a free slot, or if its own user's later, like jobs get the slots."""

from collections import defaultdict, deque
from collections.abc import Iterator

from msgspec import Struct

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.room import Room
from gridquake.invariants.world import Job, World

_NEEDS: tuple[events.Aspect, ...] = ("commands", "faults", "jobs", "witnesses", "processes")


class _Wait(Struct, gc=False):
    job: Job
    # The event since which it has had its chance.
    since: events.Event
    chance: str


class QueueMakesProgress(Invariant):
    name = "queue-makes-progress"
    promise = "An eligible job starts in time once there is room."
    needs = ((*_NEEDS, "slots"),)
    limits = ("start_time",)
    needs_sole_use = True
    trigger = "the start of a job with no traits or options"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._room = Room(world)
        self._queued: dict[str, events.JobSeen] = {}
        self._told_to_wait: set[str] = set()
        self._last_change: deque[events.Event] = deque(maxlen=1)
        # Worked out only once all has stood still for a while, and true until the next change.
        self._stuck: list[_Wait] = []
        self._stuck_since: events.Event | None = None
        self._passed_over: dict[str, _Wait] = {}
        # The jobs that have been ready since they were submitted, by user, host and span, oldest first.
        self._lines: dict[tuple[str, str | None, int], dict[str, events.JobSeen]] = defaultdict(dict)

    def subscriptions(self) -> Subscriptions:
        own: Subscriptions = {
            events.JobSeen: self._job_seen,
            events.JobUnlisted: self._job_seen,
            "start": self._started,
            events.DependCommand: lambda event: self._told_to_wait.add(event.job),
            events.Watching: While(self._queued, self._watching),
        }
        return {} if self.world.from_logs else own

    def more_subscriptions(self) -> Iterator[Subscriptions]:
        if not self.world.from_logs:
            changes = (events.JobSeen, events.JobUnlisted, events.ProcessSeen, events.AttemptStarted, events.SlotsSeen)
            yield self._room.subscriptions()
            yield dict.fromkeys((*changes, *self._room.subscriptions()), self._last_change.append)

    def deadlines(self) -> Iterator[float]:
        return map(self._deadline, [*self._find_stuck(), *self._still_passed_over()])

    def forget(self, jobs: set[str]) -> None:
        for name in self._passed_over.keys() & jobs:
            del self._passed_over[name]

    def _deadline(self, wait: _Wait) -> float:
        world, job = self.world, wait.job
        assert job.submission
        since = max(wait.since.latest, self._room.joined_at)
        pause_s = world.limits["retry_backoff"] if job.starts or job.attempts else 0
        return world.deadline("start_time", since, job.submission.host) + pause_s

    def _line_of(self, job: Job) -> dict[str, events.JobSeen]:
        submission = job.submission
        if not (submission and job.is_plain) or submission.after:
            return {}
        return self._lines[submission.user, submission.host, submission.spans]

    def _job_seen(self, event: events.JobSeen | events.JobUnlisted) -> None:
        name = event.job
        if self._queued.pop(name, None):
            self._line_of(self.world.job(name)).pop(name, None)
        if type(event) is events.JobSeen and event.state == "queued":
            self._queued[name] = self._line_of(self.world.job(name))[name] = event

    def _is_untouched(self, job: Job) -> bool:
        return job.state == "queued" and not (job.starts or job.attempts or job.commanded)

    def _started(self, event: events.Witnessed) -> None:
        self._last_change.append(event)
        job = self.world.job(event.job)
        self.triggered += job.is_plain and not self.world.meddled
        for name, queued in self._line_of(job).items():
            assert job.submission
            if job.submission.earliest <= queued.latest:
                break
            if self._is_untouched(older := self.world.job(name)):
                if job.submission.earliest > self._deadline(_Wait(older, queued, "")):
                    chance = f"job {job.name}, which is like it and came later, had started"
                    self._passed_over.setdefault(name, _Wait(older, event, chance))
                break

    def _still_passed_over(self) -> list[_Wait]:
        waits = self._passed_over.items()
        return [wait for name, wait in waits if self._is_untouched(wait.job) and name not in self._told_to_wait]

    def _watching(self, event: events.Watching) -> None:
        start_time, changed_at = self.world.limits["start_time"], self._last_change[0].latest
        if self.world.meddled or not (self._passed_over or event.latest - changed_at > start_time):
            return
        seen_until = self.world.coverage.watched_until("jobs", "witnesses", "processes")
        stands_still = seen_until - changed_at > start_time
        waits = self._find_stuck() if stands_still else []
        for wait in [*waits, *self._still_passed_over()] if self._passed_over else waits:
            if (overrun_s := seen_until - self._deadline(wait)) > 0:
                message = (
                    f"was still queued {show_amount(seen_until - wait.since.latest, 'seconds')} after {wait.chance}; "
                    f"start_time is {show_amount(self.world.limits['start_time'], 'seconds')}"
                )
                evidence = [wait.since, self.world.coverage.moment(event, seen_until)]
                self.suspect(f"job {wait.job.name}", message, evidence, _NEEDS, overrun_s)

    def _find_stuck(self) -> list[_Wait]:
        if self._last_change and self._stuck_since is not self._last_change[0]:
            self._stuck_since = self._last_change[0]
            self._stuck = list(self._with_room()) if self._queued and not self.world.meddled else []
        return self._stuck

    def _with_room(self) -> Iterator[_Wait]:
        """One job of each submission."""
        world, free = self.world, self._room.hosts()
        waiting = {
            job.submission.command: (job, job.submission)
            for job in map(world.job, reversed(self._queued))
            if job.submission and not job.cancel_sent and job.name not in self._told_to_wait
        }
        # Room may be kept for a job that needs more of it.
        demanding = {command for command, (_, its) in waiting.items() if its.spans > 1 or its.has_options}
        anywhere = sorted(free)
        for job, submission in waiting.values():
            hosts = list(free & {submission.host}) if submission.host else anywhere
            if len(hosts) >= job.spans and demanding <= {submission.command} and self._is_eligible(job, submission):
                yield _Wait(job, self._last_change[0], f"{hosts[0]} had room for it")

    def _is_eligible(self, job: Job, submission: events.Submission) -> bool:
        # Past the cap, a back-off may be of any length.
        may_rest = max(job.starts, job.attempts) > self.world.limits["retry_cap"]
        ready = all(self.world.job(name).state == "succeeded" for name in submission.after)
        return job.is_plain and ready and not (may_rest or job.processes)
