"""Turns a history into the bars, faults and commands of its timeline.

A bar begins and ends at the `latest` time of its events, as in the terminal.
"""

from collections.abc import Callable
from math import inf
from typing import Any, Literal

from msgspec import Struct

from gridquake.history import events

# A bar shows what the scheduler said, what the witnesses saw, or the state of the host itself.
Side = Literal["said", "seen", "host"]
_SLOW_S = 1.0
_VERBS: dict[type, str] = {events.Submission: "submit", events.DependCommand: "depend", events.ShellCommand: "shell"}


class Bar(Struct, array_like=True, gc=False):
    side: Side
    # The host is empty for a job that is waiting.
    host: str
    # The name of a job. On the `host` side, the name of a daemon or a claim.
    name: str
    state: str
    since: float
    until: float = inf
    ending: str = ""


class Fault(Struct):
    name: str
    hosts: list[str]
    peers: list[str]
    since: float
    daemon: str | None = None
    until: float = inf
    is_confirmed: bool = False


class Command(Struct, array_like=True, gc=False):
    verb: str
    text: str
    since: float
    until: float
    reply: str = "unanswered"


class Timeline:
    def __init__(self) -> None:
        self.bars: list[Bar] = []
        self.faults: dict[int, Fault] = {}
        self.commands: list[Command] = []
        self.stalls: list[tuple[float, float, str]] = []
        # The scheduler's own id for each job.
        self.ids: dict[str, str] = {}
        self._submitted: dict[int, list[str]] = {}
        # Each job that the scheduler has not yet shown as waiting or running, as a bar that begins at its submit.
        self._unseen: dict[str, Bar] = {}
        self._open: dict[tuple[str, ...], Bar] = {}
        # Each job's latest bar on a host, as the scheduler reports it.
        self._placed: dict[str, Bar] = {}
        self._unanswered: dict[int, Command] = {}
        self.handlers: dict[type[events.Event], Callable[[Any], None]] = {
            events.Submission: self._submission,
            events.JobCommand: self._command,
            **dict.fromkeys((events.HostCommand, events.DependCommand, events.ShellCommand), self._command),
            events.Answer: self._answer,
            events.JobSeen: self._job_seen,
            events.JobUnlisted: self._job_unlisted,
            events.AttemptStarted: self._attempt_started,
            events.AttemptEnded: self._attempt_ended,
            events.Witnessed: self._witnessed,
            events.ProcessSeen: self._process_seen,
            events.ClaimSeen: self._claim_seen,
            events.HostSeen: lambda event: self._about_host(event, "host", "out of service", event.closed),
            events.DaemonExited: lambda event: self._about_host(event, event.daemon, "down", True),
            events.DaemonStarted: lambda event: self._about_host(event, event.daemon, "down", False),
            events.Probed: self._probed,
            events.MachineStalled: self._stalled,
            events.FaultOrdered: self._fault_ordered,
            events.FaultChecked: self._fault_checked,
            events.FaultHealed: self._fault_healed,
        }

    def finish(self) -> None:
        """Call this after the last event. Every job then has a bar, even a job that was lost before it was listed."""
        self.bars += self._unseen.values()

    def _begin(self, key: tuple[str, ...], bar: Bar) -> Bar:
        """Starts a new bar, unless the open bar already has the same host and state."""
        before = self._open.get(key)
        if before and before.host == bar.host and before.state == bar.state:
            return before
        if before:
            before.until = bar.since
        self._open[key] = bar
        self.bars.append(bar)
        return bar

    def _close(self, key: tuple[str, ...], event: events.Event, ending: str = "") -> None:
        if bar := self._open.pop(key, None):
            bar.until, bar.ending = event.latest, ending

    def _say(self, event: events.JobSeen | events.AttemptStarted, host: str, state: str) -> None:
        self._unseen.pop(event.job, None)
        bar = self._begin(("said", event.job), Bar("said", host, event.job, state, event.latest))
        if host:
            self._placed[event.job] = bar

    def _job_seen(self, event: events.JobSeen) -> None:
        placed = self._placed.get(event.job)
        if event.state in events.FINISHED:
            self._close(("said", event.job), event, event.state)
            self._end_unseen(event.job, event, event.state)
            if placed and placed.ending == "interrupted" and event.state == "cancelled":
                placed.ending = event.state
        elif event.state in ("queued", "held"):
            self._say(event, "", event.state)
        else:
            self._say(event, event.host or (placed.host if placed else ""), event.state)

    def _job_unlisted(self, event: events.JobUnlisted) -> None:
        self._close(("said", event.job), event, "no longer listed")
        self._end_unseen(event.job, event, "never listed")

    def _end_unseen(self, job: str, event: events.Event, ending: str) -> None:
        if (bar := self._unseen.get(job)) and bar.ending not in events.FINISHED:
            bar.until, bar.ending = event.latest, ending

    def _attempt_started(self, event: events.AttemptStarted) -> None:
        if event.host != events.unnamed_host(event.job):
            self._say(event, event.host, "running")

    def _attempt_ended(self, event: events.AttemptEnded) -> None:
        self._unseen.pop(event.job, None)
        placed = self._placed.get(event.job)
        if event.host == events.unnamed_host(event.job):
            self.bars.append(Bar("said", "", event.job, "running", event.latest, event.latest, event.outcome))
        elif placed and placed.host == event.host and not placed.ending:
            if self._open.get(("said", event.job)) is placed:
                self._close(("said", event.job), event)
            placed.ending = event.outcome
        elif not (placed and placed.host == event.host and placed.ending in events.FINISHED):
            # The attempt began and ended between two polls.
            self.bars.append(Bar("said", event.host, event.job, "running", event.latest, event.latest, event.outcome))

    def _witnessed(self, event: events.Witnessed) -> None:
        key = "seen", event.job, event.attempt
        if event.did == "exit":
            self._close(key, event, f"exit {event.exit_code}")
        elif event.did != "beat":
            state = "child running" if event.did == "fork" else "running"
            self._begin(key, Bar("seen", event.host, event.job, state, event.latest))

    def _process_seen(self, event: events.ProcessSeen) -> None:
        key = "seen", event.job, event.attempt
        if event.state == "gone":
            self._close(key, event, "gone")
        elif (bar := self._open.get(key)) and not bar.state.endswith(event.state):
            self._begin(key, Bar("seen", event.host, event.job, event.state, event.latest))

    def _claim_seen(self, event: events.ClaimSeen) -> None:
        self._about_host(event, f"claim {event.claim}", "idle", event.state == "idle")

    def _about_host(self, event: Any, name: str, state: str, holds: bool) -> None:
        if holds:
            self._begin((state, event.host, name), Bar("host", event.host, name, state, event.latest))
        else:
            self._close((state, event.host, name), event)

    def _probed(self, event: events.Probed) -> None:
        """Joins failed and slow probes that follow each other closely into one bar."""
        if event.result == "answered" and event.latest - event.earliest < _SLOW_S:
            return
        key = "silent", event.host, event.daemon
        if (bar := self._open.get(key)) and event.earliest - bar.until <= _SLOW_S:
            bar.until = event.latest
        else:
            self._open[key] = Bar("host", event.host, event.daemon, "not answering", event.earliest, event.latest)
            self.bars.append(self._open[key])

    def _stalled(self, event: events.MachineStalled) -> None:
        self.stalls.append((event.earliest, event.latest, event.cause))

    def _submission(self, event: events.Submission) -> None:
        self._command(event)
        self._submitted[event.command] = event.jobs
        for job in event.jobs:
            self._unseen[job] = Bar("said", "", job, "submitted", event.latest)

    def _command(self, event: Any) -> None:
        verb = _VERBS.get(type(event)) or event.verb
        self.commands.append(command := Command(verb, str(event), event.latest, event.latest))
        if isinstance(event, events.ShellCommand):
            command.reply = ""
        else:
            self._unanswered[event.command] = command

    def _answer(self, event: events.Answer) -> None:
        if command := self._unanswered.pop(event.command, None):
            command.until, command.reply = event.latest, event.reply
            command.text += f" ({event.text})" * bool(event.text)
        jobs = self._submitted.pop(event.command, [])
        self.ids.update(zip(jobs, event.ids, strict=False))
        if event.reply != "acknowledged":
            for job in jobs:
                self._end_unseen(job, event, event.reply)

    def _fault_ordered(self, event: events.FaultOrdered) -> None:
        self.faults[event.fault] = Fault(event.name, event.hosts, event.peers, event.latest, event.daemon)

    def _fault_checked(self, event: events.FaultChecked) -> None:
        if fault := self.faults.get(event.fault):
            fault.is_confirmed = event.took_effect

    def _fault_healed(self, event: events.FaultHealed) -> None:
        if fault := self.faults.get(event.fault):
            fault.until = event.latest
