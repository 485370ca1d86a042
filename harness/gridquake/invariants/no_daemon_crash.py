"""An exit counts even when a supervisor hides it by starting the daemon again at once."""

from collections import Counter
from math import inf

from gridquake.history.events import (
    UNDONE_BY,
    Answer,
    DaemonExited,
    DaemonStarted,
    DependCommand,
    Event,
    HostCommand,
    JobCommand,
    Submission,
)
from gridquake.invariants.base import Invariant, Subscriptions
from gridquake.invariants.world import World


class NoDaemonCrash(Invariant):
    name = "no-daemon-crash"
    promise = "A daemon exits only when told to, even if a supervisor restarts it at once."
    needs = (("daemons", "commands", "faults"),)
    needs_sole_use = True
    trigger = "a command to a running daemon"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        # For each host and the verb that undoes them: the orders that were not refused, and until when each excuses.
        self._shutdowns: dict[tuple[str, str], dict[int, float]] = {}
        # A `start` need not call off a shutdown that is under way.
        self._yet_to_exit: dict[tuple[str, str], int] = {}
        self._restarts_until = -inf
        self._last_command: Event | None = None
        self._crashes: Counter[str] = Counter()

    def subscriptions(self) -> Subscriptions:
        return {
            Submission: self._command,
            JobCommand: self._command,
            DependCommand: self._command,
            HostCommand: self._host_command,
            Answer: self._answer,
            DaemonStarted: self._started,
            DaemonExited: self._exited,
        }

    def _command(self, event: Event) -> None:
        self._last_command = event
        if self.world.daemons_up:
            self.triggered += 1

    def _host_command(self, event: HostCommand) -> None:
        self._command(event)
        if event.restarts:
            self._restarts_until = event.latest + self.world.limits["recovery_time"]
        for daemon in self.world.daemons_up if event.verb == "shutdown" else ():
            if daemon[0] == event.host:
                self._yet_to_exit.setdefault(daemon, event.command)
        if event.verb in ("shutdown", "remove"):
            self._shutdowns.setdefault((event.host, UNDONE_BY[event.verb]), {})[event.command] = inf

    def _answer(self, event: Answer) -> None:
        command = self.world.answered
        if type(command) is not HostCommand:
            return
        key = command.host, UNDONE_BY.get(command.verb, command.verb)
        if event.reply == "refused":
            self._shutdowns.get(key, {}).pop(command.command, None)
            self._yet_to_exit = {daemon: it for daemon, it in self._yet_to_exit.items() if it != command.command}
        elif key in self._shutdowns and command.verb == key[1] and event.reply == "acknowledged":
            self._shutdowns[key] = {command.command: event.latest}

    def _started(self, event: DaemonStarted) -> None:
        self.triggered += self.world.from_logs

    def _exited(self, event: DaemonExited) -> None:
        self.triggered += self.world.from_logs
        # Its successor may still obey the order.
        if self.world.explains_exit(event):
            return
        was_leaving = self._yet_to_exit.pop((event.host, event.daemon), None) is not None
        told_to = (
            event.ordered
            or was_leaving
            or any(
                event.earliest <= until
                for undo in ("start", "add")
                for until in self._shutdowns.get((event.host, undo), {}).values()
            )
        )
        restarted = event.earliest <= self._restarts_until
        if not (told_to or restarted or event.exit_code == 0):
            subject = f"the {event.daemon} daemon on {event.host}"
            code = event.exit_code
            how = "exited" if code is None else f"exited with status {code}" if code > 0 else f"died of signal {-code}"
            self._crashes[subject] += 1
            evidence = [self._last_command, event] if self._last_command and not self.world.from_logs else [event]
            self.suspect(
                subject,
                f"{how}, and nobody told it to",
                evidence,
                ("commands", "faults"),
                weight=self._crashes[subject],
            )
