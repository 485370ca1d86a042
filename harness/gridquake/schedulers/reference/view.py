"""Turns successive answers to the status query into events."""

from collections.abc import Iterator

from gridquake.history import events
from gridquake.reference import api

_OUTCOMES: dict[api.Outcome, events.Outcome] = {
    "succeeded": "succeeded",
    "failed": "failed",
    "runner-crashed": "failed",
    "launch-failed": "launch-failed",
    "lost": "interrupted",
    "evicted": "interrupted",
    "preempted": "preempted",
}


class View:
    def __init__(self, hosts_by_address: dict[str, str]) -> None:
        self.revision: api.Revision = (0, 0)
        # The names of jobs that have been acknowledged, and not yet looked for.
        self.acknowledged: set[str] = set()
        self._hosts = hosts_by_address
        self._jobs: dict[str, api.JobView] = {}
        self._last_hosts: list[api.HostView] = []
        self._claims: dict[tuple[str, str], api.ClaimView] = {}

    def changes(self, status: api.Status, acknowledged_before: set[str]) -> list[events.Event]:
        if (status.revision, status.hosts) == (self.revision, self._last_hosts) and not (
            status.jobs or acknowledged_before
        ):
            return []
        self._last_hosts = status.hosts
        return list(self._changes(status, acknowledged_before))

    def _changes(self, status: api.Status, acknowledged_before: set[str]) -> Iterator[events.Event]:
        restarted, self.revision = status.revision[0] != self.revision[0], status.revision
        # A master that has restarted lists every job that it has.
        lost = self._jobs.keys() - {job.name for job in status.jobs} if restarted else set()
        for job in status.jobs:
            yield from self._job_changes(job)
        self.acknowledged -= acknowledged_before
        for name in sorted(lost | {name for name in acknowledged_before if name not in self._jobs}):
            self._jobs.pop(name, None)
            yield events.JobUnlisted(name)
        yield from self._claim_changes(status.hosts)

    def _job_changes(self, job: api.JobView) -> Iterator[events.Event]:
        before, self._jobs[job.name] = self._jobs.get(job.name), job
        known = before.attempts if before else []
        for index, attempt in enumerate(job.attempts):
            if index >= len(known):
                yield events.AttemptStarted(job.name, self._hosts[attempt.hosts[0]])
            if attempt.outcome and (index >= len(known) or not known[index].outcome):
                hosts = tuple(self._hosts[address] for address in attempt.hosts)
                yield events.AttemptEnded(job.name, hosts[0], _OUTCOMES[attempt.outcome], hosts if hosts[1:] else ())
        if not before or (before.state, self._host_of(before)) != (job.state, self._host_of(job)):
            yield events.JobSeen(job.name, job.state, self._host_of(job))

    def _host_of(self, job: api.JobView) -> str | None:
        return self._hosts[job.attempts[-1].hosts[0]] if job.attempts and not job.attempts[-1].outcome else None

    def _claim_changes(self, hosts: list[api.HostView]) -> Iterator[events.Event]:
        before = self._claims
        self._claims = {(self._hosts[host.address], claim.id): claim for host in hosts for claim in host.claims}
        for (host, name), claim in self._claims.items():
            if claim != before.get((host, name)):
                yield events.ClaimSeen(name, host, "busy" if claim.busy else "idle")
        for host, name in before:
            if (host, name) not in self._claims:
                yield events.ClaimSeen(name, host, "released")
