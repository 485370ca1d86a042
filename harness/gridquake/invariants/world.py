"""The state of things so far, folded once for all the invariants and the runner."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from math import inf

from gridquake.history import events
from gridquake.history.jsonl import Header
from gridquake.history.promises import with_defaults
from gridquake.history.recent import forget_oldest
from gridquake.invariants.coverage import Coverage
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.jobs import Job, Jobs, Process

__all__ = ["Command", "Job", "World"]

Command = events.Submission | events.JobCommand | events.HostCommand | events.DependCommand
_EVERY_HOST = "*"


@dataclass(slots=True)
class Disturbance:
    fault: events.FaultOrdered
    healed_at: float = inf
    # One that was not seen to take effect may yet do so, at any time.
    is_pending: bool = False


class World:
    def __init__(self, header: Header) -> None:
        self.limits = {name: inf if p.value is None else p.value for name, p in with_defaults(header.promises).items()}
        self.shared = header.shared
        self.from_logs = header.from_logs
        self.coverage = Coverage()
        self.jobs = Jobs()
        self.job = self.jobs.__getitem__
        # All those that are on hosts, and perhaps some that have since left.
        self._placed: dict[str, Job] = {}
        self.submitted = 0
        # Commands and faults, so far.
        self.actions = 0
        self.daemons_up: dict[tuple[str, str], events.DaemonStarted] = {}
        self._daemons_on: dict[str, set[str]] = {}
        self.faults: dict[int, events.FaultOrdered] = {}
        # All the faults so far, healed or not.
        self.disturbances: dict[int, Disturbance] = {}
        self._healed: list[Disturbance] = []
        self.slots: dict[str, int] = {}
        # Whether the test has run a command of its own.
        self.meddled = False
        # Sent and not yet answered, or never answered: any of these may still take effect.
        self.open_commands: dict[int, Command] = {}
        # While an answer is being handled: the command that it answers.
        self.answered: Command | None = None
        self.roles = header.roles
        self.agents = {host for host, its_roles in header.roles.items() if "agent" in its_roles}
        # For each fault, the hosts whose work it excuses. For those that have healed, and None, when each recovers.
        self._disturbed: dict[int, set[str]] = {}
        self._calm_at: dict[str | None, float] = {}
        self._all_calm_at = -inf
        # Those of the open commands that are on jobs or hosts. Under load, thousands of submits may be open.
        self.open_orders: dict[int, events.JobCommand | events.HostCommand] = {}

    def subscriptions(self) -> Subscriptions:
        return {
            events.Watching: self.coverage.watching,
            events.MachineStalled: self.coverage.stalled,
            events.Submission: self._submission,
            events.JobCommand: self._job_command,
            events.DependCommand: self._command,
            events.HostCommand: self._order,
            events.ShellCommand: self._shell_command,
            events.Answer: self._answer,
            events.SlotsSeen: lambda event: self.slots.update({event.host: event.slots}),
            events.JobSeen: self._job_seen,
            events.JobUnlisted: self._job_unlisted,
            "start": self._started,
            "fork": self._forked,
            "exit": self._exited,
            events.ProcessSeen: self._process_seen,
            events.DaemonStarted: self._daemon_started,
            events.DaemonExited: self._daemon_exited,
            events.FaultOrdered: self._fault_ordered,
            events.FaultChecked: self._fault_checked,
            events.FaultHealed: self._fault_healed,
            # The count serves to notice an attempt that came and went between two looks, and a log is not looked at.
            **({} if self.from_logs else {events.AttemptStarted: self._attempt_started}),
        }

    def deadline(self, limit: str, since: float, host: str | None) -> float:
        """When a limit runs out for work on a host (None: on any). Its clock waits out faults and recovery."""
        calm_at = self.calm_at(host)
        return (calm_at if calm_at > since else since) + self.limits[limit]

    def calm_at(self, host: str | None) -> float:
        for fault in self.faults.values():
            if self.concerns(fault, host):
                return inf
        return self._calm_at.get(host, self._all_calm_at)

    def concerns(self, fault: events.FaultOrdered, host: str | None) -> bool:
        return host is None or not self._disturbed[fault.fault].isdisjoint((host, _EVERY_HOST))

    def jobs_on_hosts(self) -> Collection[Job]:
        """Those that have a process, or are shown as having one."""
        placed = self._placed.items()
        self._placed = {name: job for name, job in placed if job.processes or job.state in ("running", "suspended")}
        return self._placed.values()

    def forget_old(self) -> None:
        known = len(self.jobs)
        forget_oldest(self.jobs)
        if len(self.jobs) < known:
            self._placed = {name: job for name, job in self._placed.items() if name in self.jobs}

    def forget_ended_jobs(self) -> set[str]:
        if names := self.jobs.forget_ended():
            self.jobs_on_hosts()
        return names

    def hosts_under(self, job: Job, host: str) -> set[str]:
        """Those that an attempt on this host may be on. The history names only the first."""
        return {host} if job.rests_on(host) else self.agents

    def is_up(self, host: str) -> bool:
        """Whether any daemon runs on it."""
        return bool(self._daemons_on.get(host))

    def latest_healed(self) -> Iterator[Disturbance]:
        """The faults that are in force, and then the others, from the last to be healed back to the first."""
        return chain(map(self.disturbances.__getitem__, self.faults), reversed(self._healed))

    def explains_exit(self, event: events.DaemonExited) -> bool:
        """A daemon that was starved may give up a while after the healing."""
        for disturbance in reversed(self.disturbances.values()):
            nature, since_s = disturbance.fault.nature, event.earliest - disturbance.healed_at
            killing = nature.kills and (since_s == -inf or disturbance.is_pending)
            lethal = killing or (nature.starves and since_s < self.limits["recovery_time"])
            if lethal and disturbance.fault.strikes(event.host, event.daemon):
                return True
        return False

    def may_be_forgotten(self, event: events.Event) -> bool:
        """Whether a crash came before the scheduler has promised to have saved this."""
        return any(
            its.fault.nature.is_lethal
            and _EVERY_HOST in self._disturbed[its.fault.fault]
            and max(0, its.fault.earliest - event.latest) < self.limits["durable_time"]
            for its in takewhile(lambda its: event.earliest <= its.fault.latest, reversed(self.disturbances.values()))
        )

    def may_yet_happen(self, verbs: Collection[str], name: str) -> bool:
        """Whether an unanswered command with one of these verbs names this job or host."""
        return any(
            command.verb in verbs
            and name in (command.jobs if isinstance(command, events.JobCommand) else [command.host])
            for command in self.open_orders.values()
        )

    def _disturbed_by(self, fault: events.FaultOrdered) -> list[str]:
        """A fault on agents, or on their links, excuses only their own work. Any other excuses all."""
        for side in (fault.hosts, fault.peers):
            if side and self.agents.issuperset(side):
                return side
        return [_EVERY_HOST]

    def _submission(self, event: events.Submission) -> None:
        self._command(event)
        self.submitted += len(event.jobs)
        is_plain = not (event.traits or event.has_options)
        for name in event.jobs:
            job = self.jobs[name]
            job.submission, job.traits, job.spans, job.is_plain = event, event.traits, event.spans, is_plain
        if self.open_orders:
            self._note_races()

    def _job_command(self, event: events.JobCommand) -> None:
        self._order(event)
        for name in event.jobs:
            job = self.job(name)
            is_first_release = event.verb == "release" and "release" not in job.commanded and job.state == "held"
            # A hold that came and went before any attempt explains nothing that comes later.
            is_spent = is_first_release and not (job.starts or job.attempts or self.faults)
            if is_spent and not self.may_yet_happen(["hold"], name):
                job.commanded -= {"hold"}
            job.commanded |= {event.verb}
        self._note_races()

    def _note_races(self) -> None:
        """A command by user may reach a job whose submit is under way, or was never answered."""
        for command in [c for c in self.open_orders.values() if isinstance(c, events.JobCommand) and c.by == "user"]:
            for other in self.open_commands.values():
                for name in other.jobs if isinstance(other, events.Submission) and other.user == command.target else ():
                    self.job(name).commanded |= {command.verb}

    def _shell_command(self, event: events.ShellCommand) -> None:
        self.meddled = True

    def _command(self, event: Command) -> None:
        self.actions += 1
        self.open_commands[event.command] = event

    def _order(self, event: events.JobCommand | events.HostCommand) -> None:
        self._command(event)
        self.open_orders[event.command] = event

    def _answer(self, event: events.Answer) -> None:
        self.answered = command = self.open_commands.get(event.command)
        if event.reply == "acknowledged" and type(command) is events.Submission:
            for name in command.jobs:
                self.jobs[name].ack = event
        if event.reply != "unanswered":
            self.open_commands.pop(event.command, None)
            self.open_orders.pop(event.command, None)

    def _job_seen(self, event: events.JobSeen) -> None:
        job = self.job(event.job)
        job.state, job.host, job.unlisted = event.state, event.host, False
        if event.state == "succeeded" and not job.success:
            job.success = event
        elif event.state in ("running", "suspended"):
            self._placed[job.name] = job

    def _job_unlisted(self, event: events.JobUnlisted) -> None:
        job = self.job(event.job)
        if job.state not in events.FINISHED:
            job.unlisted, job.host = True, None
            job.infer_state()

    def _attempt_started(self, event: events.AttemptStarted) -> None:
        self.job(event.job).attempts += 1

    def _started(self, event: events.Witnessed) -> None:
        job = self._placed[event.job] = self.jobs[event.job]
        job.starts, job.first_start, job.exit_code = job.starts + 1, job.first_start or event, None
        job.processes[event.attempt] = Process(event.host)

    def _forked(self, event: events.Witnessed) -> None:
        job = self._placed[event.job] = self.jobs[event.job]
        job.processes[event.attempt] = Process(event.host, is_child=True)

    def _exited(self, event: events.Witnessed) -> None:
        job = self.jobs[event.job]
        if event.exit_code == 0:
            job.has_exited_well = True
        if event.attempt in job.processes:
            job.processes[event.attempt].exited = True
            job.exit_code = event.exit_code
            if job.unlisted:
                job.infer_state()

    def _process_seen(self, event: events.ProcessSeen) -> None:
        processes = self.jobs[event.job].processes
        if event.state == "gone":
            processes.pop(event.attempt, None)
        elif event.attempt in processes:
            processes[event.attempt].state = event.state

    def _daemon_started(self, event: events.DaemonStarted) -> None:
        self.daemons_up[event.host, event.daemon] = event
        self._daemons_on.setdefault(event.host, set()).add(event.daemon)

    def _daemon_exited(self, event: events.DaemonExited) -> None:
        self.daemons_up.pop((event.host, event.daemon), None)
        self._daemons_on.get(event.host, set()).discard(event.daemon)

    def _fault_ordered(self, event: events.FaultOrdered) -> None:
        self.actions += 1
        self.faults[event.fault] = event
        self.disturbances[event.fault] = Disturbance(event)
        self._disturbed[event.fault] = set(self._disturbed_by(event))

    def _fault_checked(self, event: events.FaultChecked) -> None:
        if event.fault in self.disturbances:
            self.disturbances[event.fault].is_pending = not event.took_effect

    def _fault_healed(self, event: events.FaultHealed) -> None:
        if self.faults.pop(event.fault, None):
            self.disturbances[event.fault].healed_at = event.latest
            self._healed.append(self.disturbances[event.fault])
            calm_at = event.latest + self.limits["recovery_time"]
            if _EVERY_HOST in self._disturbed[event.fault]:
                self._calm_at, self._all_calm_at = {}, calm_at
            else:
                self._calm_at.update(dict.fromkeys([None, *self._disturbed[event.fault]], calm_at))
