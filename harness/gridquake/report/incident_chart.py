"""Lays incidents out with hosts down the side and time across. Its size does not depend on the cluster's size."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta, tzinfo
from itertools import chain, groupby
from math import ceil
from typing import NamedTuple

from gridquake.verdicts.incident import Incident

COLUMNS = 200
_DAY_S = 86400
_STEPS_S = 1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600, _DAY_S, 2 * _DAY_S, 7 * _DAY_S, 14 * _DAY_S
_MOST_TICKS, _FEW = 6, 3
# The hosts' rows show only the worst incidents, because more colours cannot be told apart.
_MOST_WITH_HOSTS, _MOST_WITHOUT = 20, 10
# In a row of many hosts, a mark is pale if the trouble had less than this share of the hosts.
_MANY = 0.25


class Mark(NamedTuple):
    # The incident's number.
    number: int
    # An SVG path, in columns.
    path: str
    is_pale: bool


class Row(NamedTuple):
    label: str
    # How many hosts the row stands for.
    size: int
    # The worst incident comes last, so that it is drawn on top.
    marks: list[Mark]


class Tick(NamedTuple):
    percent: float
    label: str


class Chart:
    def __init__(self, incidents: Mapping[int, Incident]) -> None:
        """The incidents are given by their numbers. Each must have a time."""
        self.incidents = incidents
        self.in_host_rows = {
            number: incidents[number]
            for has_hosts, most in ((True, _MOST_WITH_HOSTS), (False, _MOST_WITHOUT))
            for number in [number for number, it in incidents.items() if bool(it.hosts) == has_hosts][:most]
        }
        since, until = min(it.since for it in incidents.values()), max(it.until for it in incidents.values())
        margin = max((until - since) / 30, 2)
        self._since, self._length = since - margin, until - since + 2 * margin
        self.ticks = list(self._ticks(next(iter(incidents.values())).zone()))

    def incident_row(self, number: int) -> Row:
        columns = self._columns(it for its in self.incidents[number].periods.values() for it in its)
        return Row("", 1, [Mark(number, _path(columns), False)])

    def host_rows(self, most: int) -> list[Row]:
        """If the hosts are too many, the most telling get their own rows, and the others share rows by name."""
        columns: dict[str, dict[int, set[int]]] = defaultdict(dict)
        for number, incident in self.in_host_rows.items():
            for host in filter(incident.periods.__contains__, [*incident.hosts, ""]):
                columns[host][number] = self._columns(incident.periods[host])
        unnamed = [_row("no host named", [columns.pop("")])] if "" in columns else []
        # In a shared row, an incident of a few hosts would be lost.
        few = (it.hosts for it in self.in_host_rows.values() if len(it.hosts) <= _FEW)
        busiest = sorted(columns, key=lambda host: -sum(map(len, columns[host].values())))
        ranked = [*filter(columns.__contains__, dict.fromkeys(chain(*few, busiest)))]
        alone = ranked if len(ranked) <= most else ranked[: most // 3]
        rest = sorted(ranked[len(alone) :], key=_by_name)
        size = ceil(len(rest) / (most - len(alone))) if rest else 1
        groups = [[host] for host in sorted(alone, key=_by_name)]
        groups += [rest[first : first + size] for first in range(0, len(rest), size)]
        labels = (" to ".join(dict.fromkeys([group[0], group[-1]])) for group in groups)
        return unnamed + [_row(label, [columns[it] for it in its]) for label, its in zip(labels, groups, strict=True)]

    def _columns(self, periods: Iterable[tuple[float, float]]) -> set[int]:
        columns: set[int] = set()
        for period in periods:
            first, last = (int((it - self._since) / self._length * COLUMNS) for it in period)
            columns.update(range(first, last + 1))
        return columns

    def _ticks(self, zone: tzinfo | None) -> Iterator[Tick]:
        rough = self._length / _MOST_TICKS
        step = next((it for it in _STEPS_S if it >= rough), ceil(rough / _DAY_S) * _DAY_S)
        moment = datetime.fromtimestamp(self._since, zone).replace(hour=0, minute=0, second=0, microsecond=0)
        moment += timedelta(seconds=(self._since - moment.timestamp()) // step * step)
        date, time = "%b %Y" if step >= 60 * _DAY_S else "%b %d", "%H:%M" if step >= 60 else "%H:%M:%S"
        while (percent := (moment.timestamp() - self._since) / self._length * 100) < 96:
            if percent > 4:
                is_midnight = not (moment.hour or moment.minute or moment.second)
                yield Tick(round(percent, 2), f"{moment:{date if is_midnight else time}}")
            moment += timedelta(seconds=step)


def _row(label: str, hosts: list[dict[int, set[int]]]) -> Row:
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for number, columns in (pair for host in hosts for pair in host.items()):
        counts[number].update(columns)
    marks = [
        Mark(number, path, is_pale)
        for is_pale in (True, False)
        for number, its in sorted(counts.items(), reverse=True)
        if (path := _path(column for column, count in its.items() if (count < _MANY * len(hosts)) == is_pale))
    ]
    return Row(label, len(hosts), marks)


def _path(columns: Iterable[int]) -> str:
    runs = ([it for _, it in run] for _, run in groupby(enumerate(sorted(columns)), lambda it: it[1] - it[0]))
    return "".join(f"M{run[0]} 0h{len(run)}" for run in runs)


def _by_name(host: str) -> str:
    """Puts n9 before n10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), host)
