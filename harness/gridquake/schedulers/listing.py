"""Turns what `status` and `claims` print, look after look, into events."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gridquake.history import events
from gridquake.history.secrets import mask
from gridquake.runtimes.protocol import HarnessError
from gridquake.scenario.topology import Topology
from gridquake.schedulers.output import OutputRules, translate


@dataclass(slots=True)
class _Shown:
    name: str
    # Where it was told to run, if anywhere.
    placed_on: str | None
    state: events.JobState | None = None
    host: str | None = None
    unlisted: bool = False
    requeues: int = 0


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
        """Names by id. Take this before asking: a job that is acknowledged later need not be in the answer."""
        return {job_id: job.name for job_id, job in self._jobs.items()}

    def has_queued(self) -> bool:
        return any(job.state == "queued" and not job.unlisted for job in self._jobs.values())

    def host_changes(self, printed: str) -> Iterator[events.Event]:
        before, self._closed = self._closed, set(map(self._host, printed.split()))
        return (events.HostSeen(host, host in self._closed) for host in sorted(before ^ self._closed))

    def live_ids(self) -> list[str]:
        return [key for key, job in self._jobs.items() if not job.unlisted and job.state not in events.FINISHED]

    def job_changes(self, printed: str, acknowledged: dict[str, str]) -> Iterator[events.Event]:
        # Where a job is printed twice, the last line counts.
        listed = {match["id"]: match.groupdict() for match in self._rules.job.regex.finditer(printed)}
        self._has_matched |= not listed.keys().isdisjoint(acknowledged)
        if not self._has_matched and (ours := set(re.split(r"[^\w.-]", printed)) & acknowledged.keys()):
            raise HarnessError(
                f"`status` prints the id {min(ours)}, but `output.job` does not find it: {mask(printed)[:300]!r}"
            )
        while self._displaced:
            yield events.JobUnlisted(self._displaced.pop().name)
        for job_id, name in acknowledged.items():
            job = self._jobs[job_id]
            if job.name != name:
                continue
            if job_id in listed:
                yield from self._job_changes(job, listed[job_id])
            elif not job.unlisted:
                job.unlisted = True
                yield events.JobUnlisted(name)

    def _job_changes(self, job: _Shown, fields: dict[str, str]) -> Iterator[events.Event]:
        state = translate(fields["state"], self._rules.states, "states")
        host = self._host(fields["host"]) if fields.get("host") else None
        counted = fields.get("requeues") or ""
        while counted.isdecimal() and job.requeues < int(counted):
            job.requeues += 1
            # The count does not say where. An unplaced job's failures are blamed on no one host.
            where = job.placed_on or events.unnamed_host(job.name)
            yield events.AttemptStarted(job.name, where)
            yield events.AttemptEnded(job.name, where, "requeued")
        host = host if state in ("running", "suspended") else None
        if job.unlisted or (state, host) != (job.state, job.host):
            job.state, job.host, job.unlisted = state, host, False
            yield events.JobSeen(job.name, state, host)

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
