"""What a page keeps when it cannot hold everything: whatever is nearest to the evidence, or else to a fault."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from heapq import nsmallest
from itertools import chain, islice
from typing import TypeVar

from gridquake.history.events import Event
from gridquake.report.timeline import Bar

T = TypeVar("T")
_FEW_HOSTS = 5


class Focus:
    def __init__(self, evidence: Sequence[Event], otherwise: Iterable[float]) -> None:
        self.jobs = {*(job for event in evidence for job in jobs_in(event))}
        self.hosts = {*(host for event in evidence for host in hosts_in(event))}
        self._moments = sorted([event.latest for event in evidence] or otherwise)

    def distance(self, since: float, until: float) -> float:
        """In seconds, from the nearest moment of interest."""
        index = bisect_left(self._moments, since)
        return min(max(since - at, at - until, 0) for at in self._moments[max(0, index - 1) : index + 1])

    def nearest(self, things: Iterable[T], most: int, period: Callable[[T], tuple[float, float]]) -> list[T]:
        """In no particular order."""
        things = iter(things)
        if len(some := [*islice(things, most + 1)]) <= most:
            return some
        return nsmallest(most, chain(some, things), key=lambda thing: self.distance(*period(thing)))

    def nearest_bars(self, bars: list[Bar], most: int) -> list[Bar]:
        """A job keeps all of its bars or none, since half of them would tell a false story."""
        if len(bars) <= most:
            return bars
        groups: dict[object, list[Bar]] = {}
        for bar in bars:
            groups.setdefault(id(bar) if bar.side == "host" else bar.name, []).append(bar)

        def rank(group: list[Bar]) -> tuple[bool, bool, float]:
            first = group[0]
            is_named = first.host in self.hosts if first.side == "host" else first.name in self.jobs
            is_trouble = first.side == "host" and first.state != "idle"
            return not is_named, not is_trouble, self.distance(first.since, group[-1].until)

        kept: list[Bar] = []
        for group in sorted(groups.values(), key=rank):
            if kept and len(kept) + len(group) > most:
                break
            kept += group[:most]
        return sorted(kept, key=lambda bar: bar.since)


def jobs_in(event: Event) -> list[str]:
    return [event.job] if hasattr(event, "job") else getattr(event, "jobs", [])


def hosts_in(event: Event) -> list[str]:
    """A fault on very many says nothing about any one of them."""
    hosts = [host] if (host := getattr(event, "host", None)) else getattr(event, "hosts", [])
    return hosts if len(hosts) <= _FEW_HOSTS else []
