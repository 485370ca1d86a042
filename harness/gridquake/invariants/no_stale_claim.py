"""Each idle gap is timed, not the claim's age: a claim that keeps being reused is healthy."""

from collections.abc import Iterator

from gridquake.history.events import ClaimSeen, Event, Watching
from gridquake.history.promises import show_amount
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.world import World


class NoStaleClaim(Invariant):
    name = "no-stale-claim"
    promise = "A claim with nothing running is reused or released in time."
    needs = (("claims", "faults"),)
    limits = ("idle_claim_time",)
    needs_sole_use = True
    trigger = "a claim whose job ends"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._idle: dict[tuple[str, str, str], ClaimSeen] = {}

    def subscriptions(self) -> Subscriptions:
        return {ClaimSeen: self._claim_seen, Watching: While(self._idle, self._watching)}

    def deadlines(self) -> Iterator[float]:
        return map(self._deadline, self._idle.values())

    def _deadline(self, idle: ClaimSeen) -> float:
        return self.world.deadline("idle_claim_time", idle.latest, idle.host)

    def _claim_seen(self, event: ClaimSeen) -> None:
        idle = self._idle.pop((event.source, event.host, event.claim), None)
        if idle:
            self._still_idle(idle, event)
        # A log that loses sight of a claim gives it no earliest time, and that shows nothing.
        if (idle or event.state == "released") and (event.earliest > 0 or not self.world.from_logs):
            self.triggered += 1
        if event.state == "idle":
            self._idle[event.source, event.host, event.claim] = event

    def _watching(self, event: Watching) -> None:
        if "claims" in event.sees:
            for idle in self._idle.values():
                # One host's log says nothing of another's claims.
                if idle.source == event.source or not self.world.from_logs:
                    self._still_idle(idle, event)

    def _still_idle(self, idle: ClaimSeen, until: Event) -> None:
        if (overrun_s := until.earliest - self._deadline(idle)) > 0:
            message = (
                f"stayed idle for {show_amount(until.earliest - idle.latest, 'seconds')} or more; "
                f"idle_claim_time is {show_amount(self.world.limits['idle_claim_time'], 'seconds')}"
            )
            subject = f"claim {idle.claim} on {idle.host}"
            self.suspect(subject, message, [idle, until], ("claims", "faults"), overrun_s)
