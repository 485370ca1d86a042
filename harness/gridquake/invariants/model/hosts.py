"""How much each host can run, and how much of that is in use."""

from collections import Counter

from gridquake.history import events
from gridquake.invariants.model.jobs import Jobs


class Hosts:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self.slots: dict[str, int] = {}
        self._idle_claims: set[tuple[str, str]] = set()
        self.shown_closed: dict[str, events.HostSeen] = {}

    def slots_seen(self, event: events.SlotsSeen) -> None:
        self.slots[event.host] = event.slots

    def claim_seen(self, event: events.ClaimSeen) -> None:
        change = self._idle_claims.add if event.state == "idle" else self._idle_claims.discard
        change((event.host, event.claim))

    def seen(self, event: events.HostSeen) -> None:
        self.shown_closed.pop(event.host, None)
        if event.closed:
            self.shown_closed[event.host] = event

    def with_a_free_slot(self) -> list[str]:
        """Returns the hosts that certainly have a free slot."""
        taken, anywhere = Counter(host for host, _ in self._idle_claims), 0
        for job in self._jobs.on_hosts():
            hosts = {process.host for process in job.processes.values()}
            if job.state in ("running", "suspended") and "local" not in job.traits:
                hosts |= {job.host} if job.host in self.slots else set()
                anywhere += len(hosts) < job.spans
            taken.update(hosts)
        return [host for host, slots in self.slots.items() if taken[host] + anywhere < slots]

    def may_be_busy(self, host: str) -> bool:
        """Tells whether a job may be on the host, by the scheduler's account or by the witnesses'."""
        return any(
            (job.state in ("running", "suspended") and (job.host == host or job.spans > 1))
            or any(process.host == host for process in job.processes.values())
            for job in self._jobs.on_hosts()
        )
