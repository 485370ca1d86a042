"""A job is stuck if nothing changes beside a free slot, or if later and similar jobs of its own user get the slots."""

from collections import defaultdict, deque
from collections.abc import Iterator

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import Breach, Kind
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.jobs import Job
from gridquake.invariants.rules.rule import Rule

_NEEDS: tuple[events.Aspect, ...] = ("jobs", "witnesses", "processes")
_CHANGES = (events.ProcessSeen, events.AttemptStarted, events.AttemptEnded, events.SlotsSeen, events.ClaimSeen)
# These jobs do not wait for a free slot of an agent.
_OUTSIDE_THE_QUEUE = frozenset({"local", "fetched-work"})


class QueueMakesProgress(Rule):
    name = "queue-makes-progress"
    promise = "An eligible job starts in time, once there is room for it."
    needs = (("commands", "faults", *_NEEDS, "slots"),)
    limits = ("start_time",)
    needs_sole_use = True
    trigger = "the start of a job"

    def begin(self) -> None:
        self._waiting: dict[str, events.JobSeen] = {}
        self._last_change: deque[events.Event] = deque(maxlen=1)
        self._judged_until = 0.0
        # The jobs that have room, with their free hosts. This is worked out again after each change or command.
        self._with_room: tuple[object, list[tuple[Job, list[str]]]] = None, []
        # For each job that was passed over: the start of the later job.
        self._passed_over: dict[str, events.Witnessed] = {}
        # The jobs that ask for nothing special, by their user, host and span. The oldest job comes first.
        self._lines: dict[tuple[str, str | None, int], dict[str, events.JobSeen]] = defaultdict(dict)

    def subscriptions(self) -> Subscriptions:
        return {
            **dict.fromkeys((events.JobSeen, events.JobUnlisted), self._job_seen),
            **dict.fromkeys((*_CHANGES, events.HostSeen), self._last_change.append),
            "start": self._started,
            events.Watching: While(self._waiting, self._watching),
        }

    def pending(self, now: float) -> Iterator[Breach]:
        return (breach for breach, _, _ in (*self._stuck(now), *self._still_passed_over(now)))

    def forget(self, jobs: set[str]) -> None:
        for name in self._passed_over.keys() & jobs:
            del self._passed_over[name]

    def _line_of(self, job: Job) -> dict[str, events.JobSeen]:
        its = job.submission
        return (
            self._lines[its.user, its.host, its.spans]
            if its and not (its.traits or its.has_options or its.after)
            else {}
        )

    def _job_seen(self, event: events.JobSeen | events.JobUnlisted) -> None:
        self._last_change.append(event)
        job = self.world.job(event.job)
        if self._waiting.pop(job.name, None):
            self._line_of(job).pop(job.name, None)
        if type(event) is not events.JobSeen:
            return
        if event.state == "queued":
            self._waiting[job.name] = self._line_of(job)[job.name] = event
        # Some schedulers show a job that waits for other jobs as held. A hold that begins after them has another cause.
        elif event.state == "held" and any(self.world.job(name).is_unfinished for name in job.awaited):
            self._waiting[job.name] = event

    def _started(self, event: events.Witnessed) -> None:
        self._last_change.append(event)
        self.triggered += 1
        job = self.world.job(event.job)
        for name, queued in self._line_of(job).items():
            if not job.submission or (submitted_at := job.submission.earliest) <= queued.latest:
                break
            if _is_untouched(older := self.world.job(name)):
                is_late = self.is_late(queued.latest, submitted_at, "start_time") and name not in self._passed_over
                if is_late and self.stands(self._wait("passed-over", older, queued.latest, submitted_at)):
                    self._passed_over[name] = event
                break

    def _watching(self, event: events.Watching) -> None:
        changed_at = self._last_change[0].latest
        if not (self._passed_over or self.is_late(changed_at, event.latest, "start_time")):
            return
        if (until := self.world.coverage.watched_until(*_NEEDS)) == self._judged_until:
            return
        self._judged_until = until
        stuck = self._stuck(until) if self.is_late(changed_at, until, "start_time") else ()
        for breach, since, chance in (*stuck, *self._still_passed_over(until)):
            waited, state = show_amount(until - since.latest, "seconds"), self.world.job(breach.jobs[0]).state
            evidence = [since, self.world.coverage.moment(event, until)]
            self.report(breach, f"was still {state} {waited} after {chance}", evidence, _NEEDS)

    def _still_passed_over(self, until: float) -> Iterator[tuple[Breach, events.Event, str]]:
        for name, start in self._passed_over.items():
            if _is_untouched(job := self.world.job(name)):
                chance = f"job {start.job}, which is like it and came later, had started"
                yield self._wait("passed-over", job, start.latest, until), start, chance

    def _stuck(self, until: float) -> Iterator[tuple[Breach, events.Event, str]]:
        if not self._waiting:
            return
        since = self._last_change[0]
        if self._with_room[0] != (key := (since, self.world.commands.sent, len(self.world.commands.open))):
            self._with_room = key, list(self._find_room())
        for job, hosts in self._with_room[1]:
            breach = self._wait("stuck", job, since.latest, until)
            breach.parts = [Breach("unused-host", "", since.latest, until, (), [it], None, self.limits) for it in hosts]
            breach.parts_needed = job.spans
            breach.remembered = [it.answer for it in job.orders if it.answer and job.state == "held"]
            yield breach, since, f"{hosts[0] if len(hosts) == 1 else 'the cluster'} had room for it"

    def _find_room(self) -> Iterator[tuple[Job, list[str]]]:
        """Yields one job of each submission."""
        waiting = (job for job in map(self.world.job, reversed(self._waiting)) if self._is_ready(job))
        jobs = [*{job.submission.command: job for job in waiting if job.submission}.values()]
        free = self.world.hosts.with_a_free_slot() if jobs else []
        for job in jobs:
            wanted = job.submission and job.submission.host
            hosts = [wanted] * (wanted in free) if wanted else free
            # Past the cap, a back-off may be of any length.
            may_rest = max(job.starts, job.attempts) > self.world.limits["retry_cap"]
            if len(hosts) >= job.spans and not (may_rest or job.processes):
                yield job, hosts

    def _is_ready(self, job: Job) -> bool:
        holds = (order for order in job.orders if order.verb == "hold" and not order.undone_by(job.orders, "release"))
        is_free = job.state == "queued" or (bool(job.awaited) and not (job.tries or any(holds)))
        is_wanted = _OUTSIDE_THE_QUEUE.isdisjoint(job.traits) and not job.was_told_to("cancel")
        return is_free and is_wanted and self.world.jobs.parents_have_succeeded(job)

    def _wait(self, kind: Kind, job: Job, since: float, until: float) -> Breach:
        limits = ("start_time", "retry_backoff") if job.tries else self.limits
        return Breach(
            kind, f"job {job.name}", since, until, [job.name], self.world.attempts.hosts_of(job), None, limits
        )


def _is_untouched(job: Job) -> bool:
    return job.state == "queued" and not (job.tries or job.orders)
