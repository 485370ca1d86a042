"""Adds up the lines of one incident. The memory for that does not grow with the number of lines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gridquake.check.periods import Periods, joined
from gridquake.history.events import Event, Sign
from gridquake.history.promises import show_amount
from gridquake.history.secrets import mask
from gridquake.history.troubles import NEXT, Trouble
from gridquake.logs.clock import HOUR_S
from gridquake.logs.host_lists import expanded
from gridquake.logs.signs.table import DIGITS
from gridquake.schedulers.reference import scenarios_for
from gridquake.verdicts.incident import Incident, Quote

LONGEST_QUOTE = 300
_LONGEST_REASON = 160
_MOST_MESSAGES, _MOST_REASONS, _MOST_SENTENCES = 30, 200, 6
_MOST_JOBS, _JOBS_NAMED = 50_000, 20
_MOST_HOSTS, _HOSTS_WITH_A_LINE, _HOSTS_QUOTED = 50_000, 5000, 30
_FLAPS = 3
_FEW_HOSTS, _MOST_OF_THEM = 3, 0.7


class Tally:
    def __init__(self, kind: Trouble, what: str, advice: str = "", tested_by: str = "") -> None:
        """`tested_by` is the invariant that could judge the same behaviour in a test cluster."""
        self.kind, self._advice, self._tested_by = kind, advice, tested_by
        # The invariant that the incident breaks, and whether the user has accepted that.
        self.invariant, self.is_accepted = "", False
        self.lines = 0
        self._sentences = {what: None}
        self._longest_s = 0.0
        self._reasons: Counter[str] = Counter()
        # The empty name stands for the lines that name no host.
        self._hosts: Counter[str] = Counter()
        self._jobs: dict[str, None] = {}
        self._jobs_let_go = 0
        self._periods = Periods()
        # For each host: how often the trouble has ended there. And the hosts where it has not ended yet.
        self._recoveries: Counter[str] = Counter()
        self._open: set[str] = set()
        # For each different message: its first and its last line. For each host: its first line.
        self._messages: dict[bytes, list[Event]] = {}
        self._first_lines: dict[str, Event] = {}

    def remark(self, sentence: str) -> None:
        """Adds a further sentence, such as an effect that followed."""
        if len(self._sentences) < _MOST_SENTENCES:
            self._sentences[sentence] = None

    def add_sign(self, sign: Sign) -> None:
        self.add(sign, expanded(sign.hosts), [sign.job] if sign.job else [], since=sign.earliest - sign.seconds)
        self._longest_s = max(self._longest_s, sign.seconds)
        if sign.reason and (sign.reason in self._reasons or len(self._reasons) < _MOST_REASONS):
            self._reasons[sign.reason] += 1

    def add(self, event: Event, hosts: Sequence[str], jobs: Iterable[str], since: float) -> None:
        self.lines += 1
        self._quote(event)
        for name in hosts or [""]:
            host = name if name in self._hosts or len(self._hosts) < _MOST_HOSTS else ""
            self._hosts[host] += 1
            self._open.add(host)
            if event.earliest > 0:
                self._periods.add(host, since if 0 < since < event.earliest else event.earliest, event.earliest)
            if host and event.line and len(self._first_lines) < _HOSTS_WITH_A_LINE:
                self._first_lines.setdefault(host, event)
        self._jobs.update(dict.fromkeys(jobs))
        if len(self._jobs) > _MOST_JOBS:
            # A job's lines are close together, so the jobs in the middle will not come again.
            names = list(self._jobs)
            self._jobs = dict.fromkeys(names[:_JOBS_NAMED] + names[_MOST_JOBS // 2 :])
            self._jobs_let_go += len(names) - len(self._jobs)

    def end(self, event: Event, hosts: Sequence[str]) -> None:
        ended = self._open.intersection(hosts or [""])
        self._open -= ended
        self._recoveries.update(ended)
        for host in ended:
            self._periods.go_on(host, event.earliest)
        if ended:
            self.lines += 1
            self._quote(event)

    def covers(self, at: float, hosts: Sequence[str]) -> bool:
        return any(self._periods.cover(host, at) for host in hosts or [""])

    def _quote(self, event: Event) -> None:
        shape = event.quote[:LONGEST_QUOTE].encode(errors="replace").translate(None, DIGITS)
        if kept := self._messages.get(shape):
            kept[1:] = [event]
        elif event.line and len(self._messages) < _MOST_MESSAGES:
            self._messages[shape] = [event]

    def incident(self) -> Incident:
        periods, hosts = self._periods.by_host(), [host for host, _ in self._hosts.most_common() if host]
        spells = joined(it for its in periods.values() for it in its) or [(0, 0)]
        firsts = [_quoted(kept[0]) for kept in self._messages.values()]
        lasts = [_quoted(kept[-1]) for kept in self._messages.values()]
        return Incident(
            kind=self.kind,
            what=" ".join(map(mask, self._described())),
            next=self._advice or NEXT[self.kind],
            since=spells[0][0],
            until=spells[-1][1],
            spell_count=len(spells),
            invariant=self.invariant,
            is_accepted=self.is_accepted,
            hosts=hosts,
            job_count=len(self._jobs) + self._jobs_let_go,
            jobs=list(self._jobs)[:_JOBS_NAMED],
            line_count=self.lines,
            quotes=list(dict.fromkeys(firsts + lasts)),
            host_quotes={it: _quoted(self._first_lines[it]) for it in hosts[:_HOSTS_QUOTED] if it in self._first_lines},
            periods=periods,
            scenarios=scenarios_for(self._tested_by),
        )

    def _described(self) -> Iterator[str]:
        what, *remarks = self._sentences
        yield what
        if reasons := [f'"{_cut(reason, _LONGEST_REASON)}"' for reason, _ in self._reasons.most_common(3)]:
            others = len(self._reasons) > len(reasons)
            yield f"The log gives as the reason: {', '.join(reasons)}{', and others' * others}."
        yield from remarks
        if self._longest_s:
            yield f"The longest case took {_duration(self._longest_s)}."
        if flaps := [(host, count) for host, count in self._recoveries.most_common(3) if count >= _FLAPS]:
            where = (f"{count} times" + f" on {host}" * bool(host) for host, count in flaps)
            yield f"The trouble came and went {', '.join(where)}."
        elif not self.invariant and 0 < 2 * len(few := few_that_are_most(self._hosts)) < len(self._hosts):
            yield f"Most of the lines are about {', '.join(few)}."
        if self._recoveries and (still := sorted(self._open - {""})):
            more = f" and {len(still) - _FEW_HOSTS:,} more" * (len(still) > _FEW_HOSTS)
            yield f"The log shows no end of the trouble on {', '.join(still[:_FEW_HOSTS])}{more}."
        if self.is_accepted:
            yield "This is an accepted finding."


def few_that_are_most(counts: Counter[str]) -> list[str]:
    """Returns the few hosts that have most of the count, if there are such hosts. The empty name is no host."""
    top = [(host, count) for host, count in counts.most_common(_FEW_HOSTS + 1) if host][:_FEW_HOSTS]
    for number in range(1, len(top) + 1):
        if sum(count for _, count in top[:number]) >= _MOST_OF_THEM * counts.total():
            return [host for host, _ in top[:number]]
    return []


def _quoted(event: Event) -> Quote:
    return Quote(event.file, event.line, event.earliest, _cut(event.quote, LONGEST_QUOTE))


def _cut(text: str, most: int) -> str:
    """A secret is masked first, because a part of a secret may not look like one."""
    return mask(text).strip()[:most]


def _duration(seconds: float) -> str:
    if seconds >= 2 * HOUR_S:
        return f"{round(seconds / HOUR_S, 1):g} hours"
    return f"{round(seconds / 60, 1):g} minutes" if seconds >= 120 else show_amount(seconds, "seconds")
