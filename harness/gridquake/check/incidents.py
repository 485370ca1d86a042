"""Groups a log's signs of trouble, and its violations, into a few incidents."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import takewhile
from math import inf
from operator import itemgetter
from typing import get_args

from gridquake.check.tally import Tally, few_that_are_most
from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.history.troubles import Trouble
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.results import Violation
from gridquake.logs.clock import HOUR_S
from gridquake.logs.host_lists import expanded
from gridquake.verdicts.incident import Incident

# An effect belongs to the trouble that its host or its job had at most this long before, or just after.
_EFFECT_WITHIN_S = 900
_SAME_MOMENT_S = 5
_MOST_WAITING, _MOST_INCIDENTS = 10_000, 200
# If this share of all the lines are errors that a healthy cluster has too, then somebody picked those lines out.
_PICKED_OUT = 0.25
_NO_CAUSES = "unknown-error", "unread"
_OF_INVARIANTS: dict[str, tuple[Trouble, str]] = {
    "no-daemon-crash": ("crash", "The {detail} daemon exited, and nobody told it to."),
    "no-lost-job": ("lost-job", "The scheduler forgot jobs that it had accepted, or gave their ids to other jobs."),
    "no-double-run": ("double-run", "Jobs ran twice."),
    "no-retry-loop": ("loop", "Attempts failed again and again, and the scheduler neither stopped nor backed off."),
    "no-stale-claim": ("stale-claim", "Claims stayed idle for too long, so their slots ran nothing."),
    "honest-ack": ("ignored-command", "The scheduler acknowledged a command, and did not obey it."),
}

_Key = tuple[str, str]


class Incidents:
    def __init__(self) -> None:
        self._tallies: dict[_Key, Tally] = {}
        # For signs with `at_least`: all of them, and the latest times. A time keeps its sign until a burst takes it.
        self._scattered: dict[_Key, Tally] = {}
        self._latest: dict[tuple[_Key, int], deque[tuple[float, list[events.Sign]]]] = {}
        # For each host and each job: the last trouble that it had, and when.
        self._causes: dict[tuple[str, str], tuple[Tally, float]] = {}
        # For each effect: the incidents that it has joined.
        self._joined: dict[_Key, set[Tally]] = defaultdict(set)
        # An effect may be logged just before its cause, so it waits here for a moment. So does the end of a trouble.
        self._waiting: deque[events.Sign] = deque()
        # For each line's digest: the source that gave it first.
        self._sources: dict[int, str] = {}

    def subscriptions(self) -> Subscriptions:
        return {events.Sign: self._sign}

    def _sign(self, sign: events.Sign) -> None:
        # Two readers may give one line, and a log may have a copy. But one log may well say the same thing twice.
        digest = hash((sign.earliest, sign.quote, sign.hosts, sign.message, sign.reason))
        if self._sources.setdefault(digest, sign.source) != sign.source:
            return
        forget_oldest(self._sources)
        self._place_waiting(sign.earliest)
        if sign.is_an_end or sign.is_an_effect:
            self._waiting.append(sign)
        else:
            self._begin(sign)

    def _place_waiting(self, now: float) -> None:
        waiting = self._waiting
        while waiting and (abs(now - waiting[0].earliest) > _SAME_MOMENT_S or len(waiting) > _MOST_WAITING):
            sign = waiting.popleft()
            if sign.is_an_end:
                self._end(sign)
            elif cause := self._cause_of(sign):
                cause.remark(str(sign))
                cause.add_sign(sign)
                self._joined[_key(sign)].add(cause)
            else:
                self._begin(sign)

    def _cause_of(self, sign: events.Sign) -> Tally | None:
        causes = filter(None, map(self._causes.get, _subjects(sign)))
        return next((it for it, at in causes if -_SAME_MOMENT_S <= sign.earliest - at <= _EFFECT_WITHIN_S), None)

    def _end(self, sign: events.Sign) -> None:
        key = _key(sign)
        for tally in filter(None, (self._tallies.get(key), *self._joined.get(key, ()))):
            tally.end(sign, expanded(sign.hosts))

    def _begin(self, sign: events.Sign) -> None:
        for each in self._burst(sign) if sign.at_least > 1 else [sign]:
            tally = _tally_for(each, self._tallies)
            tally.add_sign(each)
            if each.kind not in _NO_CAUSES:
                self._causes.update(dict.fromkeys(_subjects(each), (tally, each.earliest)))
                forget_oldest(self._causes)

    def _burst(self, sign: events.Sign) -> list[events.Sign]:
        """Returns the signs that this one shows to be a part of a burst. Scattered signs are in no incident."""
        _tally_for(sign, self._scattered).add_sign(sign)
        latest = self._latest.setdefault((_key(sign), sign.at_least), deque(maxlen=sign.at_least))
        latest.append((sign.earliest, [sign]))
        if len(latest) < sign.at_least or abs(sign.earliest - latest[0][0]) > HOUR_S:
            return []
        return [left.pop() for _, left in takewhile(itemgetter(1), reversed(latest))][::-1]

    def found(self, violations: Iterable[Violation], lines_read: float = inf) -> list[Incident]:
        """Returns the incidents, worst first. Call this once, after the last event."""
        self._place_waiting(inf)
        scattered = {key: tally for key, tally in self._scattered.items() if key not in self._tallies}
        if sum(tally.lines for tally in scattered.values()) >= _PICKED_OUT * lines_read:
            self._tallies |= scattered
        grouped: dict[_Key, list[Violation]] = defaultdict(list)
        for violation in violations:
            kind, what = _described(violation)
            key: _Key = kind, violation.detail if kind == "crash" else what
            grouped[key].append(violation)
            self._tallies.setdefault(key, Tally(kind, what))
        for key, its in grouped.items():
            _add_violations(self._tallies[key], its)
        return sorted((tally.incident() for tally in self._tallies.values()), key=_rank)


def _key(sign: events.Sign) -> _Key:
    """All the ways in which one daemon crashed are one incident."""
    return sign.kind, sign.daemon if sign.kind == "crash" and sign.daemon else sign.message


def _tally_for(sign: events.Sign, tallies: dict[_Key, Tally]) -> Tally:
    key = _key(sign)
    if key not in tallies and len(tallies) >= _MOST_INCIDENTS:
        return tallies.setdefault((sign.kind, ""), Tally(sign.kind, "The logs show more trouble of this kind."))
    if key not in tallies:
        tallies[key] = Tally(sign.kind, str(sign), sign.advice, sign.invariant)
    tallies[key].remark(str(sign))
    return tallies[key]


def _subjects(sign: events.Sign) -> list[tuple[str, str]]:
    named = [*([("job", sign.job)] if sign.job else []), *(("host", host) for host in expanded(sign.hosts))]
    return named or [("daemon", sign.daemon)]


def _described(violation: Violation) -> tuple[Trouble, str]:
    kind, what = _OF_INVARIANTS.get(violation.invariant, ("job-failure", f"A promise was broken: {violation.promise}"))
    return kind, what.replace("{detail}", violation.detail)


def _add_violations(tally: Tally, violations: Sequence[Violation]) -> None:
    tally.invariant, tally.is_accepted = violations[0].invariant, all(it.accepted for it in violations)
    for violation in violations:
        hosts = [host for its in violation.hosts for host in expanded(its)]
        # A crash's own lines are in the incident already.
        new = [it for it in violation.evidence if tally.kind != "crash" or not tally.covers(it.earliest, hosts)]
        for event in {(it.file, it.line): it for it in new}.values():
            tally.add(event, hosts, violation.jobs, since=new[0].earliest)
    if tally.invariant == "no-retry-loop" and (few := few_that_are_most(_failures_by_host(violations))):
        tally.remark(f"Most of the failures were on {', '.join(few)}.")


def _failures_by_host(loops: Sequence[Violation]) -> Counter[str]:
    """The evidence is a sample of a loop's attempts. The empty name stands for the hosts that a loop seldom used."""
    hosts = ((getattr(event, "host", ""), loop) for loop in loops for event in loop.evidence)
    return Counter(_name_of(host) if host in loop.hosts else "" for host, loop in hosts)


def _name_of(hosts: str) -> str:
    names = expanded(hosts)
    return hosts if names[1:] else "".join(names)


def _rank(incident: Incident) -> tuple[bool, int, bool, int, int]:
    kind, reach = get_args(Trouble).index(incident.kind), len(incident.hosts) + incident.job_count
    return incident.is_accepted, kind, not incident.invariant, -reach, -incident.line_count
