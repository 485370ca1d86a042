"""The whole model of the cluster, replayed once for all the invariants, the excuses and the runner."""

from math import inf

from gridquake.history import events
from gridquake.history.jsonl import Header
from gridquake.history.promises import with_defaults
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.attempts import Attempts
from gridquake.invariants.model.commands import Commands
from gridquake.invariants.model.coverage import Coverage
from gridquake.invariants.model.daemons import Daemons
from gridquake.invariants.model.faults import Faults
from gridquake.invariants.model.hosts import Hosts
from gridquake.invariants.model.jobs import Jobs
from gridquake.invariants.model.services import Services


class World:
    def __init__(self, header: Header) -> None:
        self.limits = {name: inf if p.value is None else p.value for name, p in with_defaults(header.promises).items()}
        self.roles = header.roles
        self.shared = header.shared
        self.from_logs = header.from_logs
        self.coverage = Coverage()
        self.services = services = Services(header)
        self.jobs = jobs = Jobs(from_logs=header.from_logs)
        self.disturbances = Faults(services)
        self.commands = Commands(jobs, self.disturbances, services)
        self.attempts = Attempts(jobs, self.commands, services, self.coverage, self.limits["effect_time"])
        self.daemons = Daemons(services)
        self.hosts = Hosts(jobs)
        # The manual shows these three names, and `deadline`, to people who write invariants of their own.
        self.job = jobs.__getitem__
        self.faults = self.disturbances.in_force
        self.daemons_up = self.daemons.up

    def subscriptions(self) -> list[Subscriptions]:
        commands, faults = self.commands, self.disturbances
        always: Subscriptions = {
            events.Watching: self.coverage.watching,
            events.MachineStalled: self.coverage.stalled,
            events.Submission: commands.submission,
            **dict.fromkeys((events.JobCommand, events.HostCommand, events.DependCommand), commands.order),
            events.ShellCommand: commands.shell_commands.append,
            events.Answer: commands.answer,
            events.JobSeen: self.jobs.seen,
            events.JobUnlisted: self.jobs.unlisted,
            events.DaemonStarted: self.daemons.started,
            events.DaemonExited: self.daemons.exited,
            events.FaultOrdered: faults.ordered,
            events.FaultChecked: faults.checked,
            events.FaultRepeated: faults.repeated,
            events.FaultHealed: faults.healed,
        }
        calling_off = While(commands.closing, commands.call_off_shutdowns)
        in_a_test: Subscriptions = {
            events.SlotsSeen: self.hosts.slots_seen,
            events.ClaimSeen: self.hosts.claim_seen,
            events.HostSeen: self.hosts.seen,
            **dict.fromkeys((events.FaultOrdered, events.FaultHealed), calling_off),
        }
        # A log has no witnesses and no slots, so nothing would use the rest.
        return [always] if self.from_logs else [always, in_a_test, *self.attempts.subscriptions()]

    @property
    def has_been_acted_on(self) -> bool:
        """Tells whether the test has done anything to the cluster yet."""
        return bool(self.commands.sent or self.disturbances.by_number)

    def deadline(self, limit: str, since: float, host: str | None) -> float:
        """Returns when a limit runs out for work on a host, or on any host. The clock waits for faults and recovery."""
        faults, recovery_s = self.disturbances, self.limits["recovery_time"]
        recent = faults.lasting_until(since - recovery_s)
        felt = (its for its in recent if host is None or faults.felt_since(its, (host,)) < inf)
        return next((its.healed_at + recovery_s for its in felt), since) + self.limits[limit]
