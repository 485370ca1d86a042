"""Which hosts certainly have a slot free for a plain job. Whatever is in doubt counts as taken."""

from collections import Counter
from math import inf

from gridquake.history import events
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.world import World


class Room:
    def __init__(self, world: World) -> None:
        self._world = world
        self._idle_claims: set[tuple[str, str]] = set()
        # Each as a host, and the command that would bring it back.
        self._closed: set[tuple[str, events.HostVerb]] = set()
        # A scheduler may take these out of service by itself, and wait for an admin.
        self._unfit: set[str] = set()
        self._shown_closed: set[str] = set()
        # A `start` need not call off a shutdown that is under way.
        self._yet_to_restart: set[str] = set()
        self._daemons_down: set[tuple[str, str]] = set()
        # A daemon that has just started, or a host that is just back, needs time to join.
        self.joined_at = -inf

    def subscriptions(self) -> Subscriptions:
        return {
            events.ClaimSeen: self._claim_seen,
            events.HostSeen: self._host_seen,
            events.HostCommand: self._host_command,
            events.Answer: self._answered,
            events.AttemptEnded: self._attempt_ended,
            events.FaultOrdered: lambda fault: self._unfit.update(fault.hosts if fault.nature.starves else ()),
            events.DaemonExited: lambda event: self._daemons_down.add((event.host, event.daemon)),
            events.DaemonStarted: self._daemon_started,
        }

    def hosts(self) -> set[str]:
        world, taken = self._world, Counter(host for host, _ in self._idle_claims)
        out = (
            self._unfit
            | self._shown_closed
            | self._yet_to_restart
            | {host for host, _ in self._closed}
            | {host for host, _ in self._daemons_down}
        )
        if any(host not in world.agents for host, _ in self._daemons_down):
            return set()
        anywhere = 0
        for job in world.jobs_on_hosts():
            hosts = {process.host for process in job.processes.values()}
            if job.state in ("running", "suspended") and "local" not in job.traits:
                hosts |= {job.host} if job.host in world.slots else set()
                anywhere += len(hosts) < job.spans
            taken.update(hosts)
            if job.submission and job.submission.has_options:
                out |= hosts
        return {host for host, slots in world.slots.items() if host not in out and taken[host] + anywhere < slots}

    def _claim_seen(self, event: events.ClaimSeen) -> None:
        change = self._idle_claims.add if event.state == "idle" else self._idle_claims.discard
        change((event.host, event.claim))

    def _host_seen(self, event: events.HostSeen) -> None:
        change = self._shown_closed.add if event.closed else self._shown_closed.discard
        change(event.host)

    def _host_command(self, event: events.HostCommand) -> None:
        if event.verb in events.UNDONE_BY:
            self._closed.add((event.host, events.UNDONE_BY[event.verb]))
        if event.verb == "shutdown":
            self._yet_to_restart.add(event.host)

    def _answered(self, event: events.Answer) -> None:
        command = self._world.answered
        if type(command) is events.Submission and "launch-fails" in command.traits:
            self._unfit.update([command.host] if command.host else self._world.agents)
        if type(command) is events.HostCommand and command.verb not in events.UNDONE_BY:
            self.joined_at = event.latest + self._world.limits["recovery_time"]
            if event.reply == "acknowledged" and not self._world.may_yet_happen(events.UNDONE_BY, command.host):
                self._closed.discard((command.host, command.verb))

    def _attempt_ended(self, event: events.AttemptEnded) -> None:
        # A hold or a cancel may have come first, and hidden that it failed to launch.
        if event.outcome in ("launch-failed", "interrupted"):
            job = self._world.job(event.job)
            if event.outcome == "launch-failed" or not job.starts:
                self._unfit.update(self._world.hosts_under(job, event.host))

    def _daemon_started(self, event: events.DaemonStarted) -> None:
        self._daemons_down.discard((event.host, event.daemon))
        self._yet_to_restart.discard(event.host)
        if event.earliest > 0:
            self.joined_at = event.latest + self._world.limits["recovery_time"]
