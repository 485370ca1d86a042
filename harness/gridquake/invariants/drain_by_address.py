"""Holds every acknowledged drain and peaceful shutdown to one standard, however its host was named."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.world import World

_LIFTED_BY = {"drain": ("undrain", "start", "remove", "add"), "shutdown": ("start", "remove", "add")}


@dataclass(slots=True)
class _Order:
    command: events.HostCommand
    # The attempts that must be left to finish, with their jobs.
    protected: dict[str, str]
    busy_at: float
    ack: events.Answer | None = None
    exited: dict[str, events.DaemonExited] = field(default_factory=dict)
    # Since when a job has been asking for this very host.
    wanted_since: float | None = None
    put_to_the_test: bool = False


class DrainByAddress(Invariant):
    name = "drain-by-address"
    promise = (
        "Drain or peaceful shutdown by address does what it does by name: "
        "running jobs finish, none start, the agent stays down."
    )
    needs = (("commands", "faults", "jobs", "witnesses", "processes", "daemons"),)
    limits = ("effect_time", "start_time")
    trigger = "a job that waits for a drained host, or an agent that shuts down"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        # Only for the hosts that have some.
        self._orders: dict[str, dict[str, _Order]] = {}
        # Attempts that a user has asked to end.
        self._doomed: set[str] = set()
        # For each host, its last removal, which may still be ending the jobs from before it.
        self._removals: dict[str, int] = {}

    def subscriptions(self) -> Subscriptions:
        return {
            events.HostCommand: self._sent,
            events.JobCommand: self._job_command,
            events.Submission: While(self._orders, self._submission),
            events.Answer: While(self._orders, self._answered),
            "start": While(self._orders, self._started),
            "exit": While(self._orders, self._exited),
            events.ProcessSeen: self._process_seen,
            events.DaemonExited: self._daemon_exited,
            events.DaemonStarted: self._daemon_started,
            events.FaultOrdered: While(self._orders, self._struck),
            events.FaultHealed: While(self._orders, self._struck),
            events.Watching: While(self._orders, self._watching),
        }

    def deadlines(self) -> Iterator[float]:
        for host in self._orders:
            for order in self._in_force(host):
                if order.wanted_since is not None and not order.put_to_the_test:
                    yield self.world.deadline("start_time", order.wanted_since, host)
                if order.command.verb == "shutdown" and not order.exited and self._should_leave(host):
                    yield self.world.deadline("effect_time", order.busy_at, host)

    def _in_force(self, host: str) -> list[_Order]:
        return [order for order in self._orders[host].values() if order.ack] if host in self._orders else []

    def _sent(self, event: events.HostCommand) -> None:
        orders = self._lift(event.host, [verb for verb, lifters in _LIFTED_BY.items() if event.verb in lifters])
        if event.verb == "remove":
            self._removals[event.host] = event.command
        if event.verb not in _LIFTED_BY or self.world.may_yet_happen(_LIFTED_BY[event.verb], event.host):
            return
        if event.verb not in orders or not orders[event.verb].ack:
            protected = {
                attempt: job.name
                for job in self.world.jobs_on_hosts()
                # Backfill may be evicted at any time.
                if job.state in ("running", "suspended")
                and "fetched-work" not in job.traits
                and job.rests_on(event.host)
                if not job.submission or job.submission.command > self._removals.get(event.host, 0)
                for attempt, process in job.processes.items()
                if process.host == event.host and not (process.exited or process.is_child)
            }
            self._orders.setdefault(event.host, {})[event.verb] = _Order(event, protected, event.latest)

    def _lift(self, host: str, verbs: list[str]) -> dict[str, _Order]:
        """Returns those that still stand."""
        if orders := {verb: order for verb, order in self._orders.pop(host, {}).items() if verb not in verbs}:
            self._orders[host] = orders
        return orders

    def _struck(self, event: events.FaultOrdered | events.FaultHealed) -> None:
        """A daemon that a fault kills is rightly started again, and need not remember that it was to leave."""
        if (disturbance := self.world.disturbances.get(event.fault)) and disturbance.fault.nature.kills:
            for host in disturbance.fault.hosts:
                self._lift(host, ["shutdown"])

    def _job_command(self, event: events.JobCommand) -> None:
        if event.verb in ("hold", "cancel"):
            self._doomed.update(attempt for name in event.jobs for attempt in self.world.job(name).processes)

    def _answered(self, event: events.Answer) -> None:
        command = self.world.answered
        if isinstance(command, events.HostCommand) and event.reply == "acknowledged":
            order = self._orders.get(command.host, {}).get(command.verb)
            if order and order.command is command:
                order.ack, order.busy_at = event, event.latest

    def _submission(self, event: events.Submission) -> None:
        for order in self._in_force(event.host or ""):
            if order.wanted_since is None:
                order.wanted_since = event.latest

    def _exited(self, event: events.Witnessed) -> None:
        for order in self._orders.get(event.host, {}).values():
            order.protected.pop(event.attempt, None)

    def _started(self, event: events.Witnessed) -> None:
        job = self.world.job(event.job)
        submission = job.submission
        for order in self._in_force(event.host):
            assert order.ack
            # A job that was dispatched before the acknowledgement may still start just after it.
            overrun_s = event.earliest - self.world.deadline("start_time", order.ack.latest, event.host)
            if submission and submission.command > order.command.command and submission.earliest >= order.ack.latest:
                self._accuse(order, f"started job {event.job}", [submission, event], ())
            elif overrun_s > 0 and not job.may_start_unseen:
                self._accuse(order, f"started job {event.job}", [event], ("faults",), overrun_s)

    def _process_seen(self, event: events.ProcessSeen) -> None:
        if event.state != "gone" or not (self._orders or self._doomed):
            return
        doomed = event.attempt in self._doomed
        self._doomed.discard(event.attempt)
        for order in self._in_force(event.host):
            order.busy_at = event.latest
            undisturbed = self.world.calm_at(event.host) < order.command.earliest
            if order.protected.pop(event.attempt, None) and undisturbed and not doomed:
                self._accuse(order, f"killed job {event.job}", [event], ("faults", "witnesses"))

    def _daemon_exited(self, event: events.DaemonExited) -> None:
        order = self._orders.get(event.host, {}).get("shutdown")
        # A daemon that a fault killed has not shut down, and its supervisor is right to restart it.
        if order and self.world.calm_at(event.host) < event.earliest:
            order.exited[event.daemon] = event
            self.triggered += 1

    def _daemon_started(self, event: events.DaemonStarted) -> None:
        for order in self._in_force(event.host):
            # A host that has been rebooted since starts its daemons as it always does.
            if (exited := order.exited.get(event.daemon)) and self.world.calm_at(event.host) < exited.earliest:
                self._accuse(order, f"started its {event.daemon} daemon again", [exited, event], ("faults",))

    def _watching(self, event: events.Watching) -> None:
        if "witnesses" not in event.sees and "daemons" not in event.sees:
            return
        for host in self._orders:
            for order in self._in_force(host):
                if "witnesses" in event.sees and order.wanted_since is not None and not order.put_to_the_test:
                    order.put_to_the_test = event.earliest > self.world.deadline("start_time", order.wanted_since, host)
                    self.triggered += order.put_to_the_test
                if "daemons" in event.sees and order.command.verb == "shutdown" and not order.exited:
                    self._check_shutdown(order, event)

    def _check_shutdown(self, order: _Order, event: events.Watching) -> None:
        host = order.command.host
        if not self._should_leave(host):
            order.busy_at = event.latest
        elif (overrun_s := event.earliest - self.world.deadline("effect_time", order.busy_at, host)) > 0:
            what = f"stayed up for {show_amount(event.earliest - order.busy_at, 'seconds')} with nothing to run"
            self._accuse(order, what, [event], ("faults", "jobs", "witnesses", "daemons"), overrun_s)

    def _should_leave(self, host: str) -> bool:
        # On a shared cluster, it may be waiting for jobs that we cannot see.
        if self.world.shared or not self.world.is_up(host):
            return False
        return not any(
            (job.state in ("running", "suspended") and (job.host == host or not job.rests_on(host)))
            or any(process.host == host for process in job.processes.values())
            for job in self.world.jobs_on_hosts()
        )

    def _accuse(
        self,
        order: _Order,
        what: str,
        evidence: list[events.Event],
        needs: tuple[events.Aspect, ...],
        overrun_s: float | None = None,
    ) -> None:
        assert order.ack
        if self.world.may_be_forgotten(order.ack):
            return
        command = order.command
        message = f"{what}, after its {command.verb} by {command.by} was acknowledged"
        self.suspect(f"host {command.host}", message, [command, order.ack, *evidence], ("commands", *needs), overrun_s)
