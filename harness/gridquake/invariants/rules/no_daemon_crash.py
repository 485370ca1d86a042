"""An exit counts even when a supervisor hides it by starting the daemon again at once."""

from collections import Counter

from gridquake.history import events
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.rules.rule import Rule


class NoDaemonCrash(Rule):
    name = "no-daemon-crash"
    promise = "A daemon exits only when it is told to, even if a supervisor restarts it at once."
    needs = (("daemons", "commands", "faults"),)
    needs_sole_use = True
    trigger = "a command to a running daemon"
    judges_logs = True

    def begin(self) -> None:
        self._last_command: events.Event | None = None
        self._exits: Counter[str] = Counter()

    def subscriptions(self) -> Subscriptions:
        commands = (events.Submission, events.JobCommand, events.DependCommand, events.HostCommand)
        return {
            **dict.fromkeys(commands, self._command),
            events.DaemonStarted: self._started,
            events.DaemonExited: self._exited,
        }

    def _command(self, event: events.Event) -> None:
        self._last_command = event
        if self.world.daemons_up:
            self.triggered += 1

    def _started(self, event: events.DaemonStarted) -> None:
        """The return of a daemon may show that its exit was no shutdown, so the exit is reported again."""
        self.triggered += self.world.from_logs
        absence = self.world.daemons.last_absence(event.host, event.daemon)
        if absence and absence.exit and absence.start is event and _subject(absence.exit) not in self.cases:
            self._report(absence.exit)

    def _exited(self, event: events.DaemonExited) -> None:
        self.triggered += self.world.from_logs
        self._exits[_subject(event)] += 1
        self._report(event)

    def _report(self, event: events.DaemonExited) -> None:
        if event.ordered or (code := event.exit_code) == 0:
            return
        how = "exited" if code is None else f"exited with status {code}" if code > 0 else f"died of signal {-code}"
        command, subject = self._last_command, _subject(event)
        evidence = (
            [command, event] if command and command.latest <= event.latest and not self.world.from_logs else [event]
        )
        breach = Breach("exit", subject, event.earliest, event.latest, hosts=[event.host], daemon=event.daemon)
        self.report(breach, f"{how}, and nobody told it to", evidence, weight=self._exits[subject])


def _subject(event: events.DaemonExited) -> str:
    return f"the {event.daemon} daemon on {event.host}"
