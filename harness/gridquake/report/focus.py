"""Chooses what a page keeps when it cannot hold everything: what is nearest to the evidence, or else to a fault."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from heapq import nsmallest
from itertools import chain, islice
from typing import TypeVar

from gridquake.history.events import Event, unnamed_host
from gridquake.invariants.results import Violation
from gridquake.report.timeline import Bar

T = TypeVar("T")
_FEW = 5


class Focus:
    def __init__(self, violations: Sequence[Violation], otherwise: Iterable[float]) -> None:
        self.jobs = {job for violation in violations for job in jobs_of(violation)}
        self.hosts = {host for violation in violations for host in hosts_of(violation)}
        self._moments = sorted([event.latest for it in violations for event in it.evidence] or otherwise)

    def distance(self, since: float, until: float) -> float:
        """Returns the seconds between this period and the nearest moment of interest."""
        index = bisect_left(self._moments, since)
        return min(max(since - at, at - until, 0) for at in self._moments[max(0, index - 1) : index + 1])

    def nearest(self, things: Iterable[T], most: int, period: Callable[[T], tuple[float, float]]) -> list[T]:
        """Returns the `most` things that are nearest to a moment of interest, in no particular order."""
        things = iter(things)
        if len(some := [*islice(things, most + 1)]) <= most:
            return some
        return nsmallest(most, chain(some, things), key=lambda thing: self.distance(*period(thing)))

    def nearest_bars(self, bars: list[Bar], most: int) -> list[Bar]:
        """Returns the nearest bars. A job keeps all its bars or none, because only some of them would mislead."""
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


def jobs_of(violation: Violation) -> list[str]:
    return [*violation.jobs, *(job for event in violation.evidence for job in jobs_in(event))]


def hosts_of(violation: Violation) -> list[str]:
    hosts = [*violation.hosts, *(host for event in violation.evidence for host in _named(event, "host", "hosts"))]
    unnamed = {*map(unnamed_host, jobs_of(violation))}
    return [host for host in hosts if host not in unnamed]


def jobs_in(event: Event) -> list[str]:
    return _named(event, "job", "jobs")


def _named(event: Event, one: str, many: str) -> list[str]:
    """Returns the jobs or hosts that an event names. An event about very many says nothing about any single one."""
    names = [name] if (name := getattr(event, one, None)) else getattr(event, many, [])
    return names if len(names) <= _FEW else []
