"""Judged on real requests, reads and writes apart: a hung daemon may still accept connections."""

from math import inf

from gridquake.history.events import DaemonExited, DaemonStarted, Event, FaultHealed, FaultOrdered, Probed
from gridquake.history.promises import show_amount
from gridquake.invariants.base import Invariant, Subscriptions
from gridquake.invariants.world import World


class NoHungListener(Invariant):
    name = "no-hung-listener"
    promise = "A daemon that is not itself under a fault answers in time, to writes as well as pings."
    needs = (("replies", "faults", "daemons"),)
    limits = ("reply_time",)
    trigger = "a probe that is answered after a command or a fault"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        # The first of an unbroken run of requests that were turned away.
        self._failing_since: dict[tuple[str, str, str], Probed] = {}
        # For each host and daemon, as worked out since the last change to faults or daemons.
        self._excuses: dict[tuple[str, str], float] = {}

    def subscriptions(self) -> Subscriptions:
        changes = (FaultOrdered, FaultHealed, DaemonStarted, DaemonExited)
        return {Probed: self._probed, **dict.fromkeys(changes, lambda _: self._excuses.clear())}

    def _probed(self, event: Probed) -> None:
        daemon = event.host, event.daemon
        if (excused_until := self._excuses.get(daemon)) is None:
            excused_until = self._excuses[daemon] = self._excused_until(event)
        excused = event.earliest < excused_until
        if self._failing_since and (event.result != "failed" or excused):
            self._failing_since.pop((*daemon, event.request), None)
        if excused:
            return
        first, waited_s = event, event.latest - event.earliest
        if event.result == "failed":
            first = self._failing_since.setdefault((*daemon, event.request), event)
            # Between two failed requests the daemon was not asked, so count only to the last one's start.
            waited_s = max(waited_s, event.earliest - first.earliest)
        self.triggered += event.result == "answered" and self.world.actions > 0
        if (overrun_s := waited_s - self.world.limits["reply_time"]) > 0:
            message = (
                f"gave no answer to a {event.request} for {show_amount(waited_s, 'seconds')}; "
                f"reply_time is {show_amount(self.world.limits['reply_time'], 'seconds')}"
            )
            evidence: list[Event] = [
                *self.world.faults.values(),
                *list(self.world.open_commands.values())[-1:],
                *([first] if first is not event else []),
                event,
            ]
            subject = f"the {event.daemon} daemon on {event.host}"
            self.suspect(subject, message, evidence, ("faults", "daemons"), overrun_s)

    def _excused_until(self, probe: Probed) -> float:
        started = self.world.daemons_up.get((probe.host, probe.daemon))
        if not started:
            return inf
        recovery_s = self.world.limits["recovery_time"]
        # Those that were up when the history began were ready; a later one needs time to open its port.
        ready_at = started.latest + (recovery_s if started.earliest > 0 else 0)
        struck = (its.healed_at for its in self.world.latest_healed() if self._is_direct(its.fault, probe.host))
        return max(ready_at, next(struck, -inf) + recovery_s)

    def _is_direct(self, fault: FaultOrdered, host: str) -> bool:
        """A bad link to some peers, or a bad name service, is no excuse for ignoring everyone else."""
        if fault.peers or fault.primitive == "names":
            return False
        # A request to the master may be the backup's to answer.
        return host in fault.hosts or any("backup" in self.world.roles.get(struck, ()) for struck in fault.hosts)
