"""Keeps a load run's samples, and sums up the samples of any period."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import inf
from operator import attrgetter
from statistics import fmean, median
from typing import NamedTuple, TypeVar

from gridquake.figures.model import Spread, Stage, Usage
from gridquake.history import events
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.world import World

FAULT_STAGE = "during"
# Python runs one thread at a time, so a process that uses this much of a core is close to its limit.
_BUSY_PROCESS, _BUSY_MACHINE, _LARGE_SHARE = 0.85, 0.95, 0.25
_STALLED_SHARE = 0.1


class Request(NamedTuple):
    # The time at which the request was due.
    earliest: float
    verb: str
    took_s: float
    is_acknowledged: bool


class Depth(NamedTuple):
    earliest: float
    queued: int


@dataclass(slots=True)
class Life:
    """The times in the life of one job. `earliest` is the time at which the job's submit was due."""

    earliest: float
    started_at: float | None = None
    ended_at: float | None = None
    # The job is known to have waited until this time.
    given_up_at: float | None = None
    # A job is not timed if it depends on other jobs or its user cancels it. Such a job does not show the scheduler's
    # speed.
    is_timed: bool = True


Sample = TypeVar("Sample", Request, Depth, Life, events.GeneratorSeen, events.ResourcesSeen)
_when = attrgetter("earliest")


class Meter:
    def __init__(self, world: World) -> None:
        self.marks: list[events.LoadStage] = []
        self.requests: list[Request] = []
        self.lives: list[Life] = []
        self.depths: list[Depth] = []
        self._world = world
        self._by_name: dict[str, Life] = {}
        self._queued: set[str] = set()
        self._generator: list[events.GeneratorSeen] = []
        self._resources: dict[tuple[str, str], list[events.ResourcesSeen]] = defaultdict(list)
        self._service_times: list[float] = []
        self._endings: list[float] = []
        self._now = 0.0
        self._given_up_after: events.LoadStage | None = None

    def subscriptions(self) -> Subscriptions:
        return {
            events.LoadStage: self.marks.append,
            events.GivingUp: self._giving_up,
            events.Submission: self._submission,
            events.JobCommand: self._job_command,
            events.Answer: self._answered,
            events.Polled: partial(self._requested, "status"),
            events.Witnessed: self._witnessed,
            events.JobSeen: self._job_seen,
            events.JobUnlisted: lambda event: self._queued.discard(event.job),
            events.Watching: self._watching,
            events.GeneratorSeen: self._generator.append,
            events.ResourcesSeen: lambda event: self._resources[event.daemon, event.host].append(event),
        }

    def put_in_order(self) -> None:
        """Sorts the samples. Call this before asking for the figures of any period."""
        self.requests.sort()
        self.lives.sort(key=_when)
        self._service_times.sort()
        self._endings = sorted(life.ended_at for life in self.lives if life.ended_at)

    def stage(self, name: str, since: float, until: float, rate: float | None) -> Stage:
        horizon = self._horizon(since)
        requests, length_s = self._requests(since, until, horizon), max(until - since, 1e-3)
        stage = Stage(name=name, since=since, until=until, rate=rate, missed=(missed := self._missed(since, until)))
        stage.times = self.times(since, until, horizon)
        stage.submits = sum(it.verb == "submit" and it.is_acknowledged for it in requests) / length_s
        stage.finished = self.finished(since, until)
        stage.failed_share = (missed + sum(not it.is_acknowledged for it in requests)) / (missed + len(requests) or 1)
        if depths := [it.queued for it in between(self.depths, since, until)]:
            stage.mean_queue, stage.longest_queue = fmean(depths), max(depths)
        first, last = self._waits(since, since + length_s / 3), self._waits(until - length_s / 3, until)
        stage.wait_growth = median(it for it, _ in last) - median(it for it, _ in first) if first and last else 0
        stage.daemons = self._usage(since, until)
        if seen := between(self._generator, since, until):
            stage.capped_share = fmean(it.held_at > 0 for it in seen)
            stage.limited_by = self._limit(seen, stage)
        return stage

    def finished(self, since: float, until: float) -> float:
        return (bisect_left(self._endings, until) - bisect_left(self._endings, since)) / max(until - since, 1e-3)

    def quickest_s(self, since: float, until: float) -> float:
        """Returns the shortest time from a submit to the end of its job."""
        lives = between(self.lives, since, until)
        return min((life.ended_at - life.earliest for life in lives if life.ended_at), default=0)

    def times(self, since: float, until: float, horizon: float = inf) -> dict[str, Spread]:
        samples: dict[str, list[tuple[float, bool]]] = defaultdict(list)
        for request in self._requests(since, until, horizon):
            for key in ("command", request.verb):
                samples[key].append((request.took_s, request.is_acknowledged))
        spreads = {key: Spread.of_commands(its, self._world.limits["reply_time"]) for key, its in samples.items()}
        for key, moment in (("start", "started_at"), ("finish", "ended_at")):
            if waits := self._waits(since, until, moment, horizon):
                spreads[key] = Spread.of(waits)
        return {key: spread for key, spread in spreads.items() if spread}

    def _horizon(self, since: float) -> float:
        """Returns the time of the next fault, so that the fault does not spoil the figures of the period before.

        A command or job that is still under way at that time counts with its time so far, and does not count as failed.
        """
        return next((mark.latest for mark in self.marks if mark.name == FAULT_STAGE and mark.latest > since), inf)

    def _missed(self, since: float, until: float) -> int:
        """Returns this period's share of the missed turns. The mark that ends the load reports their total."""
        rest = next((mark for mark in self.marks if not mark.name and mark.latest >= until), None)
        if not (rest and rest.missed and rest.missed_since < until):
            return 0
        return round(rest.missed * (until - max(since, rest.missed_since)) / (rest.latest - rest.missed_since))

    def _requests(self, since: float, until: float, horizon: float) -> list[Request]:
        return [
            it if it.earliest + it.took_s <= horizon else Request(it.earliest, it.verb, horizon - it.earliest, True)
            for it in between(self.requests, since, until)
        ]

    def _waits(
        self, since: float, until: float, moment: str = "started_at", horizon: float = inf
    ) -> list[tuple[float, bool]]:
        waits = []
        for life in filter(attrgetter("is_timed"), between(self.lives, since, until)):
            at = getattr(life, moment)
            known_until = at or life.given_up_at or self._now
            waits.append((max(0.0, min(known_until, horizon) - life.earliest), at is not None or known_until > horizon))
        return waits

    def _usage(self, since: float, until: float) -> dict[str, Usage]:
        usage: dict[str, Usage] = {}
        for (daemon, _), samples in self._resources.items():
            if len(seen := between(samples, since, until)) > 1:
                total = usage.setdefault(daemon, Usage(0, 0))
                # The processor time of a restarted daemon begins at zero again.
                used_s = sum(max(0.0, after.cpu_s - before.cpu_s) for before, after in pairwise(seen))
                total.cores += used_s / max(seen[-1].earliest - seen[0].earliest, 1e-3)
                total.most_memory_bytes += max(it.memory_bytes for it in seen)
        return usage

    def _limit(self, seen: list[events.GeneratorSeen], stage: Stage) -> str:
        rate, held_at = stage.rate, max(it.held_at for it in seen)
        if stage.is_capped and stage.mean_queue < held_at / 4:
            return f"submits were held at {held_at} outstanding jobs, though few of those jobs were queued"
        if (busiest := fmean(it.busiest for it in seen)) >= _BUSY_PROCESS:
            return f"one of the load generator's processes used {busiest:.0%} of a core"
        own_share = fmean(it.own_share for it in seen)
        if fmean(it.machine_share for it in seen) >= _BUSY_MACHINE and own_share >= _LARGE_SHARE:
            return f"the test machine had no core to spare, and the load generator used {own_share:.0%} of the machine"
        coverage = self._world.coverage
        if (stalled := coverage.stalled_s(stage.since, stage.until) / (stage.until - stage.since)) >= _STALLED_SHARE:
            return f"for {stalled:.0%} of the time, {coverage.stall_cause}"
        quickest_s = self._service_times[len(self._service_times) // 100] if self._service_times else 0
        if rate and rate * quickest_s > (users := max(it.users for it in seen)):
            return f"{users} users are too few for that rate, even at the scheduler's quickest"
        return ""

    def _submission(self, event: events.Submission) -> None:
        for name in event.jobs:
            self._by_name[name] = Life(event.earliest, is_timed=not event.after)

    def _giving_up(self, _: events.GivingUp) -> None:
        self._given_up_after = self.marks[-1]

    def _job_command(self, event: events.JobCommand) -> None:
        is_giving_up = bool(self.marks) and self.marks[-1] is self._given_up_after
        for life in filter(None, map(self._by_name.get, event.jobs)):
            life.given_up_at = life.given_up_at or event.latest
            life.is_timed &= is_giving_up

    def _answered(self, event: events.Answer) -> None:
        if not (command := self._world.commands.current):
            return
        verb = "submit" if isinstance(command, events.Submission) else getattr(command, "verb", "depend")
        self._requested(verb, event, command.earliest)
        if event.reply == "acknowledged":
            self._service_times.append(event.latest - command.latest)
            if isinstance(command, events.Submission):
                self.lives += map(self._by_name.__getitem__, command.jobs)

    def _requested(self, verb: str, answer: events.Answer | events.Polled, due_at: float | None = None) -> None:
        due_at = answer.earliest if due_at is None else due_at
        self.requests.append(Request(due_at, verb, answer.latest - due_at, answer.reply == "acknowledged"))

    def _witnessed(self, event: events.Witnessed) -> None:
        if life := self._by_name.get(event.job):
            if event.did == "start":
                life.started_at = life.started_at or event.earliest
            elif event.did == "exit":
                life.ended_at = event.earliest

    def _job_seen(self, event: events.JobSeen) -> None:
        (self._queued.add if event.state == "queued" else self._queued.discard)(event.job)

    def _watching(self, event: events.Watching) -> None:
        self._now = event.latest
        if "jobs" in event.sees:
            self.depths.append(Depth(event.earliest, len(self._queued)))


def between(samples: list[Sample], since: float, until: float) -> list[Sample]:
    return samples[bisect_left(samples, since, key=_when) : bisect_left(samples, until, key=_when)]
