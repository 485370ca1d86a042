"""The state of things so far, folded once for all the invariants and the runner."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from math import inf
from typing import Any

from gridquake.history import events
from gridquake.history.jsonl import Header
from gridquake.history.promises import with_defaults
from gridquake.invariants.coverage import Coverage

Command = events.Submission | events.JobCommand | events.HostCommand | events.DependCommand
_EVERY_HOST = "*"


@dataclass(slots=True)
class Process:
    host: str
    state: events.ProcessState = "running"
    exited: bool = False
    # Whether it is only something that an attempt left behind.
    is_child: bool = False


@dataclass(slots=True)
class Disturbance:
    fault: events.FaultOrdered
    healed_at: float = inf
    # One that was not seen to take effect may yet do so, at any time.
    is_pending: bool = False


@dataclass(slots=True)
class Job:
    name: str
    submission: events.Submission | None = None
    # By the scheduler's account.
    state: events.JobState | None = None
    host: str | None = None
    attempts: int = 0
    unlisted: bool = False
    # The commands that may have reached it.
    commanded: frozenset[events.JobVerb] = frozenset()
    # By the witnesses'.
    starts: int = 0
    # Of the newest attempt.
    exit_code: int | None = None
    processes: dict[str, Process] = field(default_factory=dict)

    @property
    def traits(self) -> list[str]:
        return self.submission.traits if self.submission else []

    @property
    def cancel_sent(self) -> bool:
        return "cancel" in self.commanded

    @property
    def spans(self) -> int:
        return self.submission.spans if self.submission else 1

    @property
    def is_plain(self) -> bool:
        """Whether it asks for nothing that might give the scheduler a policy of its own for it."""
        return bool(self.submission and not self.submission.traits and not self.submission.has_options)

    @property
    def process_state(self) -> events.ProcessState | None:
        """Of the newest attempt that is still there; None if the job has never started."""
        if self.processes:
            return next(reversed(self.processes.values())).state
        return "gone" if self.starts else None

    def infer_state(self) -> None:
        """Some schedulers drop a job from their list as it ends. Its witness then says how it did."""
        if self.exit_code is not None:
            self.state = "failed" if self.exit_code else "succeeded"
        else:
            self.state = "cancelled" if self.cancel_sent else None


class World:
    def __init__(self, header: Header) -> None:
        self.limits = {name: inf if p.value is None else p.value for name, p in with_defaults(header.promises).items()}
        self.shared = header.shared
        self.from_logs = header.from_logs
        self.coverage = Coverage()
        self.jobs: dict[str, Job] = {}
        self.submitted = 0
        # Commands and faults, so far.
        self.actions = 0
        self.daemons_up: dict[tuple[str, str], events.DaemonStarted] = {}
        self.faults: dict[int, events.FaultOrdered] = {}
        # All the faults so far, healed or not.
        self.disturbances: dict[int, Disturbance] = {}
        self.slots: dict[str, int] = {}
        # Whether the test has run a command of its own.
        self.meddled = False
        # Sent and not yet answered, or never answered: any of these may still take effect.
        self.open_commands: dict[int, Command] = {}
        # While an answer is being handled: the command that it answers.
        self.answered: Command | None = None
        self.roles = header.roles
        self.agents = {host for host, its_roles in header.roles.items() if "agent" in its_roles}
        # For each fault, the hosts whose work it excuses. For each of those, and for None, its last healing.
        self._disturbed: dict[int, set[str]] = {}
        self._healed_at: dict[str | None, float] = {}
        # Those of the open commands that are on jobs or hosts. Under load, thousands of submits may be open.
        self.open_orders: dict[int, events.JobCommand | events.HostCommand] = {}

    def subscriptions(self) -> dict[type[events.Event], Callable[[Any], None]]:
        return {
            events.Watching: self.coverage.watching,
            events.MachineStalled: self.coverage.stalled,
            events.Submission: self._submission,
            events.JobCommand: self._job_command,
            events.DependCommand: self._command,
            events.HostCommand: self._command,
            events.ShellCommand: self._shell_command,
            events.Answer: self._answer,
            events.SlotsSeen: lambda event: self.slots.update({event.host: event.slots}),
            events.JobSeen: self._job_seen,
            events.JobUnlisted: self._job_unlisted,
            events.Witnessed: self._witnessed,
            events.ProcessSeen: self._process_seen,
            events.DaemonStarted: self._daemon_started,
            events.DaemonExited: self._daemon_exited,
            events.FaultOrdered: self._fault_ordered,
            events.FaultChecked: self._fault_checked,
            events.FaultHealed: self._fault_healed,
            # The count serves to notice an attempt that came and went between two looks, and a log is not looked at.
            **({} if self.from_logs else {events.AttemptStarted: self._attempt_started}),
        }

    def job(self, name: str) -> Job:
        job = self.jobs.get(name)
        if job is None:
            job = self.jobs[name] = Job(name)
        return job

    def deadline(self, limit: str, since: float, host: str | None) -> float:
        """When a limit runs out for work on a host (None: on any). Its clock waits out faults and recovery."""
        return max(since, self.calm_at(host)) + self.limits[limit]

    def calm_at(self, host: str | None) -> float:
        if self.faults and any(self.concerns(fault, host) for fault in self.faults.values()):
            return inf
        healed_at = max(self._healed_at.get(host, -inf), self._healed_at.get(_EVERY_HOST, -inf))
        return healed_at + self.limits["recovery_time"] if healed_at > -inf else -inf

    def concerns(self, fault: events.FaultOrdered, host: str | None) -> bool:
        return host is None or not self._disturbed[fault.fault].isdisjoint((host, _EVERY_HOST))

    def explains_exit(self, event: events.DaemonExited) -> bool:
        """A daemon that was starved may give up a while after the healing."""
        for disturbance in self.disturbances.values():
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
            and event.earliest <= its.fault.latest
            and max(0, its.fault.earliest - event.latest) < self.limits["durable_time"]
            for its in self.disturbances.values()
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
        for name in event.jobs:
            self.job(name).submission = event
        self._note_races()

    def _job_command(self, event: events.JobCommand) -> None:
        self._command(event)
        for name in event.jobs:
            self.job(name).commanded |= {event.verb}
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
        if isinstance(event, events.JobCommand | events.HostCommand):
            self.open_orders[event.command] = event

    def _answer(self, event: events.Answer) -> None:
        self.answered = self.open_commands.get(event.command)
        if event.reply != "unanswered":
            self.open_commands.pop(event.command, None)
            self.open_orders.pop(event.command, None)

    def _job_seen(self, event: events.JobSeen) -> None:
        job = self.job(event.job)
        job.state, job.host, job.unlisted = event.state, event.host, False

    def _job_unlisted(self, event: events.JobUnlisted) -> None:
        job = self.job(event.job)
        if job.state not in events.FINISHED:
            job.unlisted, job.host = True, None
            job.infer_state()

    def _attempt_started(self, event: events.AttemptStarted) -> None:
        self.job(event.job).attempts += 1

    def _witnessed(self, event: events.Witnessed) -> None:
        job = self.job(event.job)
        if event.did == "start":
            job.starts, job.exit_code = job.starts + 1, None
            job.processes[event.attempt] = Process(event.host)
        elif event.did == "fork":
            job.processes[event.attempt] = Process(event.host, is_child=True)
        elif event.did == "exit" and event.attempt in job.processes:
            job.processes[event.attempt].exited = True
            job.exit_code = event.exit_code
            if job.unlisted:
                job.infer_state()

    def _process_seen(self, event: events.ProcessSeen) -> None:
        processes = self.job(event.job).processes
        if event.attempt in processes:
            processes[event.attempt].state = event.state
            if event.state == "gone":
                del processes[event.attempt]

    def _daemon_started(self, event: events.DaemonStarted) -> None:
        self.daemons_up[event.host, event.daemon] = event

    def _daemon_exited(self, event: events.DaemonExited) -> None:
        self.daemons_up.pop((event.host, event.daemon), None)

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
            self._healed_at.update(dict.fromkeys([None, *self._disturbed[event.fault]], event.latest))
