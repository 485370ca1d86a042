"""Adds up the lines of one incident. The memory for that does not grow with the number of lines."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from math import inf

from gridquake.history.events import Event
from gridquake.history.promises import show_amount
from gridquake.history.secrets import mask
from gridquake.history.troubles import NEXT, Trouble
from gridquake.logs.signs.table import DIGITS
from gridquake.schedulers.reference import scenarios_for
from gridquake.verdicts.incident import Incident, Quote

LONGEST_QUOTE = 300
# Lines on one host that are further apart than this belong to two periods.
_PAUSE_S = 600
_HOUR_S = 3600
_MOST_PERIODS, _MOST_MESSAGES, _MOST_JOBS, _JOBS_NAMED = 60, 12, 50_000, 20
_FLAPS = 3


class Tally:
    def __init__(self, kind: Trouble, what: str, advice: str = "", at_least: int = 1) -> None:
        self.kind, self.what, self.advice = kind, what, advice
        # The invariant that the incident breaks, or else the one that could judge it in a test cluster.
        self.invariant = self.tested_by = ""
        self.lines = 0
        self.longest_s = 0.0
        # Further sentences, such as the effects that followed.
        self.remarks: dict[str, None] = {}
        self.reasons: Counter[str] = Counter()
        self.hosts: Counter[str] = Counter()
        self._jobs: dict[str, None] = {}
        self._jobs_let_go = 0
        self._periods: dict[str, list[list[float]]] = defaultdict(list)
        # For each host: how often the trouble has ended there. And the hosts where it has not ended yet.
        self._recoveries: Counter[str] = Counter()
        self._open: set[str] = set()
        # For each different message: its first and its last line.
        self._messages: dict[bytes, list[Event]] = {}
        self._latest: deque[float] = deque(maxlen=at_least)
        # Whether the lines came densely enough to be an incident.
        self.counts = False

    def add(self, event: Event, hosts: Iterable[str], jobs: Iterable[str], reason: str = "") -> None:
        self.lines += 1
        self._latest.append(event.earliest)
        self.counts |= len(self._latest) == self._latest.maxlen and abs(event.earliest - self._latest[0]) <= _HOUR_S
        self._quote(event)
        if reason and (reason in self.reasons or len(self.reasons) < _MOST_MESSAGES):
            self.reasons[reason] += 1
        for host in list(hosts) or [""]:
            self.hosts[host] += 1
            self._open.add(host)
            self.spans(host, event.earliest, event.earliest)
        self._jobs.update(dict.fromkeys(jobs))
        if len(self._jobs) > _MOST_JOBS:
            # A job's lines are close together, so the jobs in the middle will not come again.
            names = list(self._jobs)
            self._jobs = dict.fromkeys(names[:_JOBS_NAMED] + names[_MOST_JOBS // 2 :])
            self._jobs_let_go += len(names) - len(self._jobs)

    def end(self, event: Event, hosts: Iterable[str]) -> None:
        for host in self._open.intersection(list(hosts) or [""]):
            self._open.remove(host)
            self._recoveries[host] += 1
            last = self._periods[host][-1]
            last[1] = max(last[1], event.earliest)
            self._quote(event)

    def spans(self, host: str, since: float, until: float) -> None:
        periods = self._periods[host]
        if periods and periods[-1][0] - _PAUSE_S <= until and since <= periods[-1][1] + _PAUSE_S:
            periods[-1] = [min(since, periods[-1][0]), max(until, periods[-1][1])]
            return
        periods.append([since, until])
        if len(periods) > _MOST_PERIODS:
            periods.sort()
            closest = min(range(_MOST_PERIODS), key=lambda it: periods[it + 1][0] - periods[it][1])
            periods[closest][1] = max(periods[closest][1], periods.pop(closest + 1)[1])

    def _quote(self, event: Event) -> None:
        shape = event.quote[:LONGEST_QUOTE].encode().translate(None, DIGITS)
        if kept := self._messages.get(shape):
            kept[1:] = [event]
        elif event.line and len(self._messages) < _MOST_MESSAGES:
            self._messages[shape] = [event]

    def incident(self) -> Incident:
        periods = {host: sorted((it[0], it[1]) for it in its) for host, its in self._periods.items()}
        quoted = (it for kept in self._messages.values() for it in kept)
        quotes = {Quote(it.file, it.line, it.earliest, mask(it.quote).strip()[:LONGEST_QUOTE]) for it in quoted}
        return Incident(
            kind=self.kind,
            what=mask(" ".join(self._sentences())),
            next=self.advice or NEXT[self.kind],
            since=min((it[0] for its in periods.values() for it in its), default=inf),
            until=max((it[1] for its in periods.values() for it in its), default=inf),
            invariant=self.invariant,
            hosts=[host for host, _ in self.hosts.most_common() if host],
            job_count=len(self._jobs) + self._jobs_let_go,
            jobs=list(self._jobs)[:_JOBS_NAMED],
            line_count=self.lines,
            quotes=sorted(quotes, key=lambda it: (it.at, it.file, it.line)),
            periods=periods,
            scenarios=scenarios_for(self.tested_by),
        )

    def _sentences(self) -> Iterable[str]:
        yield self.what
        if reasons := [f'"{mask(reason)[:LONGEST_QUOTE]}"' for reason, _ in self.reasons.most_common(3)]:
            others = len(self.reasons) > len(reasons)
            yield f"The log gives as the reason: {', '.join(reasons)}{', and others' * others}."
        if self.longest_s:
            yield f"The longest case took {_duration(self.longest_s)}."
        flaps = [f"{count} times on {host}" for host, count in self._recoveries.most_common(3) if count >= _FLAPS]
        if flaps and "" not in self._recoveries:
            yield f"The trouble came and went {', '.join(flaps)}."
        yield from self.remarks


def _duration(seconds: float) -> str:
    if seconds >= 2 * _HOUR_S:
        return f"{round(seconds / _HOUR_S, 1):g} hours"
    return f"{round(seconds / 60, 1):g} minutes" if seconds >= 120 else show_amount(seconds, "seconds")
