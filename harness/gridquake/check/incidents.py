"""Groups a log's signs of trouble, and its violations, into a few incidents."""

from collections import Counter
from collections.abc import Iterable
from typing import get_args

from gridquake.check.tally import Tally
from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.history.troubles import Trouble
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.results import Violation
from gridquake.logs.host_lists import expanded
from gridquake.verdicts.incident import Incident

# An effect belongs to the trouble that its host or its job had at most this long before, or just after.
_EFFECT_WITHIN_S = 900
_SAME_MOMENT_S = 5
_FEW_HOSTS, _MOST_OF_THEM = 3, 0.7
_OF_INVARIANTS: dict[str, tuple[Trouble, str]] = {
    "no-daemon-crash": ("crash", "The {detail} daemon exited, and nobody told it to."),
    "no-lost-job": ("lost-job", "The scheduler forgot jobs that it had accepted, or gave their ids to other jobs."),
    "no-double-run": ("double-run", "Jobs ran twice."),
    "no-retry-loop": ("loop", "Attempts failed again and again, and the scheduler neither stopped nor backed off."),
    "no-stale-claim": ("stale-claim", "Claims stayed idle for too long, so their slots ran nothing."),
    "honest-ack": ("ignored-command", "The scheduler acknowledged a command, and did not obey it."),
}


class Incidents:
    def __init__(self) -> None:
        self._tallies: dict[tuple[str, str], Tally] = {}
        # For each host and each job: the last trouble that it had, and when.
        self._causes: dict[tuple[str, str], tuple[Tally, float]] = {}
        # An effect may be logged just before its cause, so it waits here for a moment.
        self._effects: list[events.Sign] = []
        # Two readers may give the same line, and a part of a log may have been copied twice.
        self._seen: dict[tuple[float, str, str], None] = {}

    def subscriptions(self) -> Subscriptions:
        return {events.Sign: self._sign}

    def _sign(self, sign: events.Sign) -> None:
        if (same := (sign.earliest, sign.quote, f"{sign.hosts} {sign.message}")) in self._seen:
            return
        self._seen[same] = None
        forget_oldest(self._seen)
        self._place_effects(before=sign.earliest - _SAME_MOMENT_S)
        if sign.is_an_end:
            if tally := self._tallies.get(_key(sign)):
                tally.end(sign, expanded(sign.hosts))
        elif sign.is_an_effect:
            self._effects.append(sign)
        else:
            tally = self._add(self._tally_for(sign), sign)
            if tally.counts and sign.kind not in ("unknown-error", "unread"):
                self._causes.update(dict.fromkeys(_subjects(sign), (tally, sign.earliest)))
                forget_oldest(self._causes)

    def _place_effects(self, before: float) -> None:
        if self._effects and (self._effects[0].earliest < before or len(self._effects) > 10_000):
            effects, self._effects = self._effects, []
            for sign in effects:
                causes = filter(None, map(self._causes.get, _subjects(sign)))
                cause = next((it for it, at in causes if abs(sign.earliest - at) <= _EFFECT_WITHIN_S), None)
                if cause:
                    cause.remarks[str(sign)] = None
                self._add(cause or self._tally_for(sign), sign)

    def _tally_for(self, sign: events.Sign) -> Tally:
        if (key := _key(sign)) not in self._tallies:
            self._tallies[key] = Tally(sign.kind, sign.message, sign.advice, sign.at_least)
            self._tallies[key].tested_by = sign.invariant
        return self._tallies[key]

    @staticmethod
    def _add(tally: Tally, sign: events.Sign) -> Tally:
        hosts = expanded(sign.hosts)
        tally.add(sign, hosts, [sign.job] if sign.job else [], sign.reason)
        if sign.seconds:
            tally.longest_s = max(tally.longest_s, sign.seconds)
            for host in hosts:
                tally.spans(host, sign.earliest - sign.seconds, sign.earliest)
        return tally

    def found(self, violations: Iterable[Violation]) -> list[Incident]:
        """Returns the incidents, worst first. Call this once, after the last event."""
        self._place_effects(before=float("inf"))
        culprits: Counter[str] = Counter()
        for violation in violations:
            self._violation(violation)
            culprits.update(violation.hosts if violation.invariant == "no-retry-loop" else ())
        if few := _few_that_are_most(culprits):
            self._tallies["loop", ""].remarks[f"Most of the failures were on {', '.join(few)}."] = None
        incidents = [tally.incident() for tally in self._tallies.values() if tally.counts]
        rank = get_args(Trouble).index
        return sorted(incidents, key=lambda it: (rank(it.kind), not it.invariant, -len(it.hosts) - it.job_count))

    def _violation(self, violation: Violation) -> None:
        kind, what = _OF_INVARIANTS.get(
            violation.invariant, ("job-failure", f"A promise was broken: {violation.promise}")
        )
        key = kind, violation.detail if kind == "crash" else "" if violation.invariant in _OF_INVARIANTS else what
        tally = self._tallies.setdefault(key, Tally(kind, what.replace("{detail}", violation.detail)))
        has_its_lines, tally.invariant = kind == "crash" and tally.lines, violation.invariant
        for event in () if has_its_lines else violation.evidence:
            tally.add(event, [it for host in violation.hosts for it in expanded(host)], violation.jobs)


def _key(sign: events.Sign) -> tuple[str, str]:
    """All the ways in which one daemon crashed are one incident."""
    return sign.kind, sign.daemon if sign.kind == "crash" and sign.daemon else sign.message


def _subjects(sign: events.Sign) -> list[tuple[str, str]]:
    return [*([("job", sign.job)] if sign.job else []), *(("host", host) for host in expanded(sign.hosts))]


def _few_that_are_most(counts: Counter[str]) -> list[str]:
    top = counts.most_common(_FEW_HOSTS)
    for number in range(1, len(top) + 1):
        if sum(count for _, count in top[:number]) >= _MOST_OF_THEM * counts.total():
            return [host for host, _ in top[:number]]
    return []
