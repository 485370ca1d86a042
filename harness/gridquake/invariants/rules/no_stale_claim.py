"""The rule times each idle gap, and not the age of the claim. A claim that keeps being reused is healthy."""

from collections.abc import Iterator

from gridquake.history.events import ClaimSeen, Event, Watching
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.rules.rule import Rule


class NoStaleClaim(Rule):
    name = "no-stale-claim"
    promise = "A claim with nothing running is reused or released in time."
    needs = (("claims", "faults"),)
    limits = ("idle_claim_time",)
    needs_sole_use = True
    trigger = "a claim whose job ends"
    judges_logs = True

    def begin(self) -> None:
        self._idle: dict[tuple[str, str, str], ClaimSeen] = {}

    def subscriptions(self) -> Subscriptions:
        return {ClaimSeen: self._claim_seen, Watching: While(self._idle, self._watching)}

    def pending(self, now: float) -> Iterator[Breach]:
        return (self._idleness(idle, now) for idle in self._idle.values())

    def _claim_seen(self, event: ClaimSeen) -> None:
        if idle := self._idle.pop((event.source, event.host, event.claim), None):
            self._still_idle(idle, event)
        # A log that loses sight of a claim gives the event no earliest time, and that shows nothing.
        if (idle or event.state == "released") and (event.earliest > 0 or not self.world.from_logs):
            self.triggered += 1
        if event.state == "idle":
            self._idle[event.source, event.host, event.claim] = event

    def _watching(self, event: Watching) -> None:
        for idle in self._idle.values() if "claims" in event.sees else ():
            # One host's log says nothing of another host's claims.
            if idle.source == event.source or not self.world.from_logs:
                self._still_idle(idle, event)

    def _still_idle(self, idle: ClaimSeen, until: Event) -> None:
        if self.is_late(idle.latest, until.earliest, "idle_claim_time"):
            message = f"stayed idle for {show_amount(until.earliest - idle.latest, 'seconds')} or more"
            self.report(self._idleness(idle, until.earliest), message, [idle, until], ("claims",))

    def _idleness(self, idle: ClaimSeen, until: float) -> Breach:
        subject = f"claim {idle.claim} on {idle.host}"
        return Breach("idle-claim", subject, idle.latest, until, hosts=[idle.host], limits=self.limits)
