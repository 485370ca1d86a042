"""The rule holds every acknowledged drain and peaceful shutdown to one standard, however its host was named."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import Breach, Kind
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.orders import Order
from gridquake.invariants.rules.rule import Rule


@dataclass(slots=True)
class _Progress:
    busy_at: float = -inf
    # Since when a job has been asking for this very host.
    wanted_since: float = inf
    is_tested: bool = False


class DrainByAddress(Rule):
    name = "drain-by-address"
    promise = (
        "A drain or a peaceful shutdown does the same by address as by name: "
        "running jobs finish, no job starts, and an agent that shuts down stays down."
    )
    needs = (("commands", "faults", "jobs", "witnesses", "processes", "daemons"),)
    limits = ("effect_time", "start_time")
    trigger = "a job that waits for a drained host, or an agent that shuts down"

    def begin(self) -> None:
        self._progress: dict[Order, _Progress] = defaultdict(_Progress)

    def subscriptions(self) -> Subscriptions:
        handlers: Subscriptions = {
            events.Submission: self._submission,
            "start": self._started,
            events.DaemonStarted: self._daemon_started,
            events.Watching: self._watching,
        }
        return {topic: While(self.world.commands.closing, handler) for topic, handler in handlers.items()}

    def more_subscriptions(self) -> Iterator[Subscriptions]:
        yield {events.Watching: While(self.world.attempts.new_kills, self._killed)}

    def pending(self, now: float) -> Iterator[Breach]:
        for host in self.world.commands.closing:
            for order in self._binding(host):
                if not self._progress[order].is_tested:
                    yield self._wanted(order, host, now)
                if self._should_leave(order, host):
                    yield self._staying(order, host, now)

    def _binding(self, host: str) -> list[Order]:
        return [order for order in self.world.commands.binding_on(host) if order.verb != "remove"]

    def _submission(self, event: events.Submission) -> None:
        for progress in map(self._progress.__getitem__, self._binding(event.host or "")):
            progress.wanted_since = min(progress.wanted_since, event.latest)

    def _started(self, event: events.Witnessed) -> None:
        submission, what = self.world.job(event.job).submission, f"started job {event.job}"
        for order in self._binding(event.host):
            if submission and submission.command > order.command.command and submission.earliest >= order.ended_at:
                breach = _breach("new-job-on-drained-host", event.host, submission.earliest, event.latest)
                breach.jobs = [event.job]
                self._report(order, breach, what, [submission, event])
            # A job that was dispatched before the acknowledgement may still start just after it.
            elif self.is_late(order.ended_at, event.earliest, "start_time"):
                breach = _breach("late-start-on-closed-host", event.host, order.ended_at, event.earliest, "start_time")
                breach.jobs, breach.is_one_event = [event.job], True
                self._report(order, breach, what, [event])

    def _killed(self, _: events.Watching) -> None:
        for kill in self.world.attempts.new_kills:
            for order in kill.orders:
                if order.verb != "remove" and kill.start.latest <= order.sent_at:
                    breach = self.killing("kill-on-drained-host", f"host {kill.gone.host}", kill)
                    self._report(order, breach, f"killed job {kill.job.name}", [kill.gone], ("witnesses",))

    def _daemon_started(self, event: events.DaemonStarted) -> None:
        absence = self.world.daemons.last_absence(event.host, event.daemon)
        for order in self._binding(event.host):
            if order.verb == "shutdown" and absence and absence.exit and absence.exit.latest >= order.sent_at:
                breach = _breach("restart-after-shutdown", event.host, absence.since, absence.until)
                self._report(order, breach, f"started its {event.daemon} daemon again", [absence.exit, event])

    def _watching(self, event: events.Watching) -> None:
        if "witnesses" not in event.sees and "daemons" not in event.sees:
            return
        for host in self.world.commands.closing:
            for order in self._binding(host):
                progress = self._progress[order]
                if not progress.is_tested and "witnesses" in event.sees:
                    progress.is_tested = self._has_left(order, host) or self.stands(
                        self._wanted(order, host, event.earliest)
                    )
                    self.triggered += progress.is_tested
                if "daemons" not in event.sees:
                    continue
                if not self._should_leave(order, host):
                    progress.busy_at = event.latest
                elif self.is_late(
                    (breach := self._staying(order, host, event.earliest)).since, breach.until, "effect_time"
                ):
                    what = f"stayed up for {show_amount(breach.until - breach.since, 'seconds')} with nothing to run"
                    self._report(order, breach, what, [event], ("jobs", "witnesses", "daemons"))

    def _has_left(self, order: Order, host: str) -> bool:
        absences = self.world.daemons.absences(host, order.sent_at) if order.verb == "shutdown" else ()
        return any(it.exit and it.exit.latest >= order.sent_at and not it.start for it in absences)

    def _should_leave(self, order: Order, host: str) -> bool:
        is_up = order.verb == "shutdown" and self.world.daemons.is_up(host) and not self._has_left(order, host)
        return is_up and not self.world.hosts.may_be_busy(host)

    def _wanted(self, order: Order, host: str, now: float) -> Breach:
        """The drain has been put to the test once a job would have had the time to start."""
        return _breach("late-start-on-closed-host", host, self._progress[order].wanted_since, now, "start_time")

    def _staying(self, order: Order, host: str, now: float) -> Breach:
        since = max(order.ended_at, self._progress[order].busy_at, self.world.attempts.last_gone_at.get(host, -inf))
        return _breach("stayed-up", host, since, now, "effect_time")

    def _report(
        self,
        order: Order,
        breach: Breach,
        what: str,
        evidence: list[events.Event],
        needs: tuple[events.Aspect, ...] = (),
    ) -> None:
        assert order.answer and isinstance(order.command, events.HostCommand)
        breach.remembered, breach.detail = [*breach.remembered, order.answer], f"{order.verb} by {order.command.by}"
        message = f"{what}, after its {order.verb} by {order.command.by} was acknowledged"
        self.report(breach, message, [order.command, order.answer, *evidence], ("commands", *needs))


def _breach(kind: Kind, host: str, since: float, until: float, limit: str | None = None) -> Breach:
    return Breach(kind, f"host {host}", since, until, hosts=[host], limits=(limit,) if limit else None)
