"""Matches the findings of one test in two builds, and decides from their counts what has changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gridquake.figures.assessment import THRESHOLD
from gridquake.invariants.results import Violation
from gridquake.report.compare.chance import is_more_often, runs_to_settle
from gridquake.report.compare.model import Count, FindingChange, FindingStatus
from gridquake.report.compare.trials import is_repeatable, is_same_test
from gridquake.report.standing import is_settled
from gridquake.scenario.findings import EXPECTATION
from gridquake.verdicts.result import Result

Kind = tuple[str, str, str]
# The digits in `p95` are not a figure.
_FIGURE = re.compile(r"(?<![p\d])\d[\d.]*(?: ?(?:ms|s|[KM]iB)\b)?")
# Names are found by their position, because a name may be an ordinary word, such as a job called `running`.
_NAMED = re.compile(r"\b(job|host|claim|on) \S+")


@dataclass
class _Side:
    showing: list[Result]
    # The runs that could have shown the finding, but do not show it.
    without: list[Result]

    @property
    def count(self) -> Count:
        return Count(len(self.showing), len(self.showing) + len(self.without))


def _kind_of(violation: Violation, *, by_wording: bool) -> Kind:
    """Returns a key that is equal for violations which differ only in their jobs, hosts and figures.

    A violation from an older release, or from a project's own invariant, has no kind. The key then comes from the
    violation's wording.
    """
    if not by_wording:
        return violation.invariant, violation.kind, violation.detail
    texts = violation.subject, re.split(r"[,;:] ", violation.message)[0]
    subject, clause = (_FIGURE.sub("#", _NAMED.sub(r"\1 _", text)) for text in texts)
    return violation.invariant, subject, clause


def finding_changes(scenario: str, old: list[Result], new: list[Result]) -> Iterator[FindingChange]:
    kindless = {it.invariant for run in (*old, *new) for it in run.violations if not it.kind}
    found = {id(run): _by_kind(run, kindless) for run in (*old, *new)}
    for kind in dict.fromkeys(kind for kinds in found.values() for kind in kinds):
        olds, news = ([(run, _breadth(found[id(run)].get(kind, []))) for run in runs] for runs in (old, new))
        widest_old, widest_new = (max((breadth for _, breadth in its), default=0) for its in (olds, news))
        # If the finding has spread, count only the runs in which it has more subjects than in any old run.
        floor = widest_old if widest_new > widest_old else 0
        before, after = _side(olds, floor, kind[0], must_test=False), _side(news, floor, kind[0], must_test=True)
        run = (after.showing or before.showing)[0]
        for side in (before, after):
            side.without = [other for other in side.without if is_same_test(run, other)]
        status = _status(before, after)
        example = min(found[id(run)][kind], key=lambda violation: bool(violation.accepted))
        yield FindingChange(
            status=status,
            scenario=scenario,
            invariant=example.invariant,
            example=f"{example.subject} {example.message}",
            dir=run.dir,
            old=before.count,
            new=after.count,
            is_wider=floor > 0,
            accepted=example.accepted,
            repeat=runs_to_settle((after if after.showing else before).count) if status.startswith("maybe") else None,
        )


def _by_kind(run: Result, kindless: set[str]) -> dict[Kind, list[Violation]]:
    kinds: dict[Kind, list[Violation]] = {}
    for violation in run.violations:
        kinds.setdefault(_kind_of(violation, by_wording=violation.invariant in kindless), []).append(violation)
    return kinds


def _breadth(violations: list[Violation]) -> int:
    """Counts the distinct subjects, such as `by-job` and `by-user`. Subjects that differ only in numbers count once."""
    return len({re.sub(r"[\d.]+", "", violation.subject) for violation in violations})


def _side(breadths: list[tuple[Result, int]], floor: int, invariant: str, *, must_test: bool) -> _Side:
    others = (run for run, breadth in breadths if breadth <= floor)
    return _Side(
        [run for run, breadth in breadths if breadth > floor],
        [run for run in others if _could_have_shown(run, invariant, must_test=must_test)],
    )


def _could_have_shown(run: Result, invariant: str, *, must_test: bool) -> bool:
    """Returns whether this run could have shown the finding.

    A new run shows a fix only if it tested the invariant (`must_test`). An old run only needs to have passed.
    """
    # Each finding of `explore` has its own scenario, which says nothing about the other findings.
    if not is_settled(run) or run.scenario_file:
        return False
    if invariant == EXPECTATION:
        # An older release, whose violations have no kind, left out expectations when an invariant was violated.
        return all(violation.kind or violation.invariant == EXPECTATION for violation in run.violations)
    if invariant == THRESHOLD:
        return bool(run.load and run.load.thresholds)
    answer = next((finding.status for finding in run.invariants if finding.invariant == invariant), None)
    return answer in ("held", "violated") or (answer == "untested" and not must_test)


def _status(old: _Side, new: _Side) -> FindingStatus:
    if old.showing and new.showing:
        return "worse" if is_more_often(new.count, old.count) else "unchanged"
    if new.showing:
        is_clear = _seeds(new.showing) & _seeds(old.without) or is_more_often(new.count, old.count)
        return "new" if is_clear else "maybe-new"
    if not new.without:
        return "not-retested"
    # Any change alters what a seed does. A finding that only some seeds show may just have moved to other seeds.
    is_gone_by_seed = not old.without and _seeds(old.showing) and _seeds(old.showing) <= _seeds(new.without)
    return "fixed" if is_gone_by_seed or is_more_often(old.count, new.count) else "maybe-fixed"


def _seeds(runs: list[Result]) -> set[int | None]:
    return {run.seed for run in runs if is_repeatable(run)}
