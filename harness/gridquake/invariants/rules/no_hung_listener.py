"""The rule is judged on real requests, with reads and writes apart. A hung daemon may still accept connections."""

from collections.abc import Iterator

from gridquake.history.events import Probed
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.rules.rule import Rule


class NoHungListener(Rule):
    name = "no-hung-listener"
    promise = "A daemon that is not itself under a fault answers in time, to writes as well as to reads."
    needs = (("replies", "faults", "daemons"),)
    limits = ("reply_time",)
    trigger = "a probe that is answered after a command or a fault"

    def begin(self) -> None:
        # For each host, daemon and request: the first of an unbroken run of probes that got no answer.
        self._silent_since: dict[tuple[str, str, str], Probed] = {}

    def subscriptions(self) -> Subscriptions:
        return {Probed: self._probed}

    def pending(self, now: float) -> Iterator[Breach]:
        return (self._silence(first, now) for first in self._silent_since.values())

    def _probed(self, event: Probed) -> None:
        world, first, until = self.world, event, event.latest
        # A daemon that is dead is not also hung.
        is_up = (event.host, event.daemon) in world.daemons_up
        if event.result == "answered" or not is_up:
            self.triggered += is_up and (self.triggered > 0 or world.has_been_acted_on)
            if self._silent_since:
                self._silent_since.pop((event.host, event.daemon, event.request), None)
        else:
            first = self._silent_since.setdefault((event.host, event.daemon, event.request), event)
        if is_up and until - first.earliest > world.limits["reply_time"]:
            message = f"gave no answer to a {event.request} for {show_amount(until - first.earliest, 'seconds')}"
            last_open = list(world.commands.open.values())[-1:]
            evidence = [*last_open, *([first] if first is not event else []), event]
            self.report(self._silence(first, until), message, evidence, ("daemons",))

    def _silence(self, first: Probed, until: float) -> Breach:
        subject = f"the {first.daemon} daemon on {first.host}"
        breach = Breach("silence", subject, first.earliest, until, (), [first.host], first.daemon, ("reply_time",))
        # A probe is given up only after twice `reply_time`.
        breach.proof_lag_s = 2.25 * self.world.limits["reply_time"]
        return breach
