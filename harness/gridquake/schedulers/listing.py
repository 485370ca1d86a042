"""Compares the output of `status` and `claims` with the last look, and reports the changes as events."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gridquake.history import events
from gridquake.history.secrets import mask
from gridquake.runtimes.protocol import HarnessError
from gridquake.scenario.topology import Topology
from gridquake.schedulers.output import OutputRules, translate

_ON_A_HOST = ("running", "suspended")


@dataclass(slots=True)
class _Shown:
    name: str
    # The host that the job was submitted to, if the submission named one.
    placed_on: str | None
    state: events.JobState | None = None
    host: str | None = None
    unlisted: bool = False
    requeues: int = 0
    # The lines of `preemptions` that have already explained the end of an attempt.
    preemptions: tuple[str, ...] = ()


class _Row(NamedTuple):
    state: events.JobState
    host: str | None
    requeues: int


# For each of our jobs that was acknowledged before the look: its row in `status`, or None if it has no row.
Rows = list[tuple[str, _Shown, _Row | None]]


class Listing:
    def __init__(self, rules: OutputRules, topology: Topology) -> None:
        self._rules = rules
        self._topology = topology
        self._jobs: dict[str, _Shown] = {}
        self._claims: dict[tuple[str, str], tuple[str, str | None]] = {}
        # The jobs whose ids have since been given to others.
        self._displaced: list[_Shown] = []
        self._has_matched = False
        self._closed: set[str] = set()

    def add(self, job_id: str, name: str, host: str | None) -> None:
        if job_id in self._jobs:
            self._displaced.append(self._jobs[job_id])
        self._jobs[job_id] = _Shown(name, host)

    def acknowledged(self) -> dict[str, str]:
        """Returns the jobs' names by id. Call this before `status`, whose answer may lack jobs that come later."""
        return {job_id: job.name for job_id, job in self._jobs.items()}

    def has_queued(self) -> bool:
        return any(job.state == "queued" and not job.unlisted for job in self._jobs.values())

    def host_changes(self, printed: str) -> Iterator[events.Event]:
        before, self._closed = self._closed, set(map(self._host, printed.split()))
        return (events.HostSeen(host, host in self._closed) for host in sorted(before ^ self._closed))

    def live_ids(self) -> list[str]:
        return [key for key, job in self._jobs.items() if not job.unlisted and job.state not in events.FINISHED]

    def read_status(self, printed: str, acknowledged: dict[str, str]) -> Rows:
        # If a job is printed twice, the last line counts.
        listed = {match["id"]: match.groupdict() for match in self._rules.job.regex.finditer(printed)}
        self._has_matched |= not listed.keys().isdisjoint(acknowledged)
        if not self._has_matched and (ours := set(re.split(r"[^\w.-]", printed)) & acknowledged.keys()):
            raise HarnessError(
                f"`status` prints the id {min(ours)}, but `output.job` does not find it: {mask(printed)[:300]!r}"
            )
        return [
            (job_id, job, self._row(listed[job_id]) if job_id in listed else None)
            for job_id, name in acknowledged.items()
            if (job := self._jobs[job_id]).name == name
        ]

    def job_changes(self, rows: Rows, preemptions: str) -> Iterator[events.Event]:
        """`preemptions` is what that command printed: a line for each preemption, which begins with the job's id."""
        lines_by_id = defaultdict(list)
        for words in filter(None, map(str.split, preemptions.splitlines())):
            lines_by_id[words[0]].append(" ".join(words))
        while self._displaced:
            yield events.JobUnlisted(self._displaced.pop().name)
        for job_id, job, row in rows:
            # The id may have gone to another job while `preemptions` ran.
            if self._jobs[job_id] is not job:
                continue
            if _has_lost_an_attempt(job, row):
                yield from _ended_attempts(job, row, lines_by_id.get(job_id, []))
            if row and (job.unlisted or (row.state, row.host) != (job.state, job.host)):
                job.state, job.host, job.unlisted = row.state, row.host, False
                yield events.JobSeen(job.name, row.state, row.host)
            elif not (row or job.unlisted):
                job.unlisted = True
                yield events.JobUnlisted(job.name)

    def _row(self, fields: dict[str, str]) -> _Row:
        state = translate(fields["state"], self._rules.states, "states")
        host = self._host(fields["host"]) if fields.get("host") and state in _ON_A_HOST else None
        requeues = fields.get("requeues") or ""
        return _Row(state, host, int(requeues) if requeues.isdecimal() else 0)

    def claim_changes(self, printed: str) -> Iterator[events.Event]:
        assert self._rules.claim
        before, self._claims = self._claims, {}
        for match in self._rules.claim.regex.finditer(printed):
            key = self._host(match["host"]), match["id"]
            state = translate(match["state"], self._rules.claim_states, "claim_states")
            # `since` shows a claim that was used and fell idle again between two looks.
            self._claims[key] = state, match.groupdict().get("since")
            if self._claims[key] != before.get(key):
                yield events.ClaimSeen(key[1], key[0], state)
        yield from (
            events.ClaimSeen(claim, host, "released") for host, claim in before if (host, claim) not in self._claims
        )

    def _host(self, printed: str) -> str:
        return self._topology.named(printed) or printed


def shows_a_lost_attempt(rows: Rows) -> bool:
    return any(_has_lost_an_attempt(job, row) for _, job, row in rows)


def _has_lost_an_attempt(job: _Shown, row: _Row | None) -> bool:
    """Tells whether an attempt may have ended without success since the last look."""
    if not row:
        return not job.unlisted and job.state not in events.FINISHED
    if row.state in ("failed", "cancelled") and row.state != job.state:
        return True
    return row.requeues > job.requeues or (row.state in ("queued", "held") and job.state in _ON_A_HOST)


def _ended_attempts(job: _Shown, row: _Row | None, preemptions: list[str]) -> Iterator[events.Event]:
    new = [line for line in dict.fromkeys(preemptions) if line not in job.preemptions]
    requeues = max(row.requeues - job.requeues, 0) if row else 0
    job.requeues += requeues
    job.preemptions += (*new,)
    # The scheduler does not say where the attempts ran. So an unplaced job's failures count against no host.
    where = job.placed_on or events.unnamed_host(job.name)
    # A preemption may end a job for good, and then no requeue goes with it.
    for index in range(max(requeues, len(new))):
        yield events.AttemptStarted(job.name, where)
        yield events.AttemptEnded(job.name, where, "preempted" if index < len(new) else "requeued")
