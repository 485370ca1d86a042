"""The state of one fault, from its order to its healing."""

import asyncio
from dataclasses import dataclass, field

from gridquake.history.events import DaemonStarted, FaultOrdered
from gridquake.runtimes.protocol import Fault


@dataclass(eq=False)
class ActiveFault:
    label: str
    fault: Fault
    ordered: FaultOrdered
    # The daemons that the fault may bring down, as they were when the fault last struck.
    victims: list[DaemonStarted] = field(default_factory=list)
    in_force: bool = False
    confirmed_at: float | None = None
    # Whether the test gave the fault a length, or ran a command during the fault.
    is_used: bool = False
    # Another lane may try to heal the fault while the fault is still being made, or is already being healed.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    ending: asyncio.Event = field(default_factory=asyncio.Event)
    repeating: asyncio.Task[None] | None = None

    def clashes_with(self, other: "ActiveFault") -> bool:
        """Returns whether healing one of the two faults would also heal the other fault."""
        one, two = self.fault, other.fault
        stacks = one.how.nature.is_between_hosts or one.how.nature.is_momentary or one.primitive == "script"
        alike = one.primitive == two.primitive or (one.how.nature.needs_spool and two.how.nature.needs_spool)
        same_daemons = None in (one.daemon, two.daemon) or one.daemon == two.daemon
        return alike and same_daemons and not stacks and not set(self.ordered.hosts).isdisjoint(other.ordered.hosts)
