"""The faults so far, and whose work each fault disturbs."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile
from math import inf

from gridquake.history import events
from gridquake.invariants.model.services import Services


@dataclass(slots=True, eq=False)
class Disturbance:
    fault: events.FaultOrdered
    # The hosts whose own work the fault disturbs.
    hosts: frozenset[str]
    # When it struck: once, or again and again.
    strikes: list[float]
    healed_at: float = inf

    @property
    def began_at(self) -> float:
        return self.fault.earliest


class Faults:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.in_force: dict[int, events.FaultOrdered] = {}
        self.by_number: dict[int, Disturbance] = {}
        self._healed: list[Disturbance] = []
        # A fault that was not seen to take effect may still take effect later.
        self.unconfirmed: list[Disturbance] = []

    def ordered(self, event: events.FaultOrdered) -> None:
        services = self._services
        sides = [side for side in (event.hosts, event.peers) if services.vital_since(side) > -inf]
        self.in_force[event.fault] = event
        self.by_number[event.fault] = its = Disturbance(event, frozenset().union(*sides), [event.earliest])
        if self.stops_all_since(its) < inf:
            services.note_trouble([*event.hosts, *event.peers], event.earliest)

    def checked(self, event: events.FaultChecked) -> None:
        if not event.took_effect and event.fault in self.by_number:
            self.unconfirmed.append(self.by_number[event.fault])

    def repeated(self, event: events.FaultRepeated) -> None:
        if event.fault in self.by_number:
            self.by_number[event.fault].strikes.append(event.earliest)

    def healed(self, event: events.FaultHealed) -> None:
        if self.in_force.pop(event.fault, None):
            self._healed.append(its := self.by_number[event.fault])
            its.healed_at = event.latest

    def lasting_until(self, moment: float) -> Iterator[Disturbance]:
        """Yields the faults that were not healed before that moment. The last to be healed comes first."""
        yield from map(self.by_number.__getitem__, self.in_force)
        yield from takewhile(lambda its: its.healed_at >= moment, reversed(self._healed))

    def stops_all_since(self, its: Disturbance) -> float:
        """Returns when the fault began to disturb all work. A bad link does so only if both its ends are vital."""
        vital_since, fault = self._services.vital_since, its.fault
        since = max(its.began_at, vital_since(fault.hosts), vital_since(fault.peers) if fault.peers else -inf)
        return since if since <= its.healed_at else inf

    def felt_since(self, its: Disturbance, hosts: Collection[str]) -> float:
        """Returns when the fault began to disturb the work on these hosts. It is infinite if the fault never did."""
        return self.stops_all_since(its) if its.hosts.isdisjoint(hosts) else its.began_at
