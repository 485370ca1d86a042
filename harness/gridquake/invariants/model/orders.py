"""A command on jobs or on a host, and what is known of its fate."""

from bisect import bisect
from dataclasses import dataclass
from math import inf
from operator import attrgetter
from typing import Literal

from gridquake.history import events

OrderEvent = events.JobCommand | events.HostCommand | events.DependCommand
# An `unknown` order may or may not take effect.
OrderState = Literal["sent", "acknowledged", "refused", "unknown"]

# For each verb, the verbs that rightly undo it or overtake it.
SUPERSEDED_BY: dict[str, tuple[str, ...]] = {
    "suspend": ("continue", "hold", "cancel"),
    "continue": ("suspend", "hold", "cancel"),
    "hold": ("release", "cancel"),
    "release": ("hold", "cancel"),
    "drain": ("undrain", "start", "remove", "add"),
    "shutdown": ("start", "remove", "add"),
    "remove": ("add",),
}


@dataclass(slots=True, eq=False)
class Order:
    command: OrderEvent
    verb: str
    # Sends and answers are numbered as they come, because several of them may have the same time.
    sent: int
    # The `sent` of the oldest order that was still open when this order was sent.
    oldest_open: int
    state: OrderState = "sent"
    # An order without an answer may still take effect at any time.
    answer: events.Answer | None = None
    answered: float = inf
    # The time at which the sender got the answer, or gave up waiting.
    ended_at: float = inf
    # A fault that kills a host's daemons calls off the shutdown of that host.
    is_called_off: bool = False

    @property
    def sent_at(self) -> float:
        return self.command.earliest

    def rivals(self, orders: "Orders") -> list["Order"]:
        """Returns the orders on the same job or host that may have superseded this order."""
        if self.oldest_open == self.sent and orders and orders[-1] is self:
            return []
        found, verbs = [], SUPERSEDED_BY.get(self.verb, ())
        for other in reversed(orders):
            if other.sent < self.oldest_open:
                break
            if other.verb in verbs and other.answered > self.sent:
                found.append(other)
        return found

    def binds(self, orders: "Orders") -> bool:
        """Tells whether the scheduler must obey this order now."""
        return self.state == "acknowledged" and not self.is_called_off and not self.rivals(orders)

    def may_come_to_bind(self, orders: "Orders") -> bool:
        """Tells whether this order binds now, or will bind if the answers that are still to come allow it."""
        is_alive = self.state in ("sent", "acknowledged") and not self.is_called_off
        return is_alive and not [rival for rival in self.rivals(orders) if rival.state != "sent"]

    def undone_by(self, orders: "Orders", verb: str) -> "Order | None":
        """Returns the first acknowledged order with that verb that certainly came after this order."""
        later = map(orders.__getitem__, range(bisect(orders, self.answered, key=attrgetter("sent")), len(orders)))
        return next((it for it in later if it.verb == verb and it.state == "acknowledged"), None)


# The orders on one job or host, oldest first. An order that was refused has done nothing, and is not among them.
Orders = tuple[Order, ...]
