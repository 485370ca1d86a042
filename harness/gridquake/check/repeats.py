"""Finds attempts that fail again and again where the judge accuses nobody: endless retries, and black holes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.invariants.dispatch import Subscriptions
from gridquake.logs.attempts import SHORT_RUN_S

# A job that checkpoints, or is preempted now and then, has fewer attempts than this.
_MANY_ATTEMPTS = 25
# A black hole fails this many jobs in a row, while other hosts finish at least a few jobs.
_MANY_JOBS, _FEW_JOBS = 10, 3
_MOST_KEPT = 10_000
# The tasks of one array, or the jobs of one cluster, differ only in this.
_TASK = re.compile(r"[_.\[+].*")

# A log, and a job or a host in that log.
_Key = tuple[str, str]


@dataclass(slots=True)
class _Streak:
    first: events.AttemptEnded
    last: events.AttemptEnded
    count: int = 0


@dataclass(slots=True)
class _Hole:
    """The quick failures on one host since that host's last success."""

    # The whole log's counts before the first of these failures.
    successes_before: int
    failures_before: int
    failures: int = 0
    failures_elsewhere: int = 0
    jobs: dict[str, events.AttemptEnded] = field(default_factory=dict)


class Repeats:
    def __init__(self, retry_cap: float) -> None:
        self._too_many = max(_MANY_ATTEMPTS, retry_cap + 2)
        self._running: dict[str, float] = {}
        self._streaks: dict[_Key, _Streak] = {}
        self._loops: dict[_Key, _Streak] = {}
        self._holes: dict[_Key, _Hole] = {}
        self._swallowed: list[events.AttemptEnded] = []
        self._successes: dict[str, int] = defaultdict(int)
        self._quick_failures: Counter[str] = Counter()
        # The jobs that succeeded while some host was failing many jobs.
        self._succeeded: dict[str, None] = {}
        self._suspects: set[_Key] = set()

    def subscriptions(self) -> Subscriptions:
        return {
            events.AttemptStarted: self._started,
            events.AttemptEnded: self._ended,
            events.JobCommand: self._ordered,
        }

    def retrying(self) -> list[str]:
        """Returns the jobs that failed and are running again. The judge must not forget those. Call this often."""
        jobs = [job for _, job in self._streaks if job in self._running]
        for remembered in (self._running, self._streaks, self._succeeded):
            forget_oldest(remembered)
        return jobs

    def _started(self, event: events.AttemptStarted) -> None:
        self._running[event.job] = event.earliest

    def _ordered(self, command: events.JobCommand) -> None:
        """A person who releases a job asks for a fresh round."""
        for source in self._quick_failures:
            for job in command.jobs:
                self._streaks.pop((source, job), None)

    def _ended(self, event: events.AttemptEnded) -> None:
        began, source = self._running.pop(event.job, 0), event.source
        if event.outcome == "succeeded":
            self._successes[source] += 1
            if self._streaks or self._holes:
                self._streaks.pop((source, event.job), None)
                if self._suspects:
                    self._succeeded[_TASK.sub("", event.job)] = None
                if (source, event.host) in self._holes:
                    self._close((source, event.host), own_successes=1)
        elif event.outcome not in ("interrupted", "preempted"):
            key = source, event.job
            streak = self._streaks[key] = self._streaks.pop(key, _Streak(event, event))
            streak.last, streak.count = event, streak.count + 1
            if streak.count >= self._too_many and len(self._loops) < _MOST_KEPT:
                self._loops[key] = streak
            is_quick = event.earliest - began < SHORT_RUN_S
            if is_quick and event.host:
                self._failed_at_once(event)
            self._quick_failures[source] += is_quick

    def _failed_at_once(self, event: events.AttemptEnded) -> None:
        key, failures = (event.source, event.host), self._quick_failures[event.source]
        if not (hole := self._holes.get(key)):
            hole = self._holes[key] = _Hole(self._successes[event.source], failures)
            forget_oldest(self._holes)
        hole.failures_elsewhere = failures - hole.failures_before - hole.failures
        hole.failures += 1
        if len(hole.jobs) < _MOST_KEPT:
            hole.jobs[event.job] = event
        if len(hole.jobs) > 1:
            self._suspects.add(key)

    def _close(self, key: _Key, own_successes: int = 0) -> None:
        hole = self._holes.pop(key)
        self._suspects.discard(key)
        others_work = self._successes[key[0]] - own_successes - hole.successes_before >= _FEW_JOBS
        if len(hole.jobs) >= _MANY_JOBS and others_work and 2 * hole.failures_elsewhere < hole.failures:
            # One user's broken array may well land on one host. But then none of its tasks succeeds anywhere.
            arrays = {_TASK.sub("", job) for job in hole.jobs}
            if len(arrays) >= _MANY_JOBS or not self._succeeded.keys().isdisjoint(arrays):
                self._swallowed += list(hole.jobs.values())[: max(2, _MOST_KEPT - len(self._swallowed))]

    def signs(self, accused: Collection[str]) -> Iterator[events.Sign]:
        """Call this once, after the last event. The accused jobs are in violations already."""
        loops = [it for it in self._loops.values() if it.last.job not in accused]
        most = max((it.count for it in loops), default=0)
        for loop in loops:
            what = (
                f"Jobs were started again and again with no success, up to {most:,} times. "
                "The log does not prove a violation, because the attempts may have been preempted or far apart."
            )
            advice = "Find out why the attempts end. A job that writes checkpoints may be meant to run like this."
            yield from (_sign(it, what, advice) for it in (loop.first, loop.last))
        for key in list(self._suspects):
            self._close(key)
        for event in sorted(self._swallowed, key=lambda it: it.earliest):
            what = "Many different jobs failed at once on one host, while other hosts finished their jobs."
            yield _sign(event, what, "Drain the host. Then read its log, and check its disks and its mounts.")


def _sign(event: events.AttemptEnded, what: str, advice: str) -> events.Sign:
    place = {name: getattr(event, name) for name in events.Event.__struct_fields__}
    return events.Sign(what, "loop", event.host, event.job, advice=advice, invariant="no-retry-loop", **place)
