"""Marks the violations that are already known, and finds the accepted ones that no longer occur."""

from collections.abc import Iterable, Sequence

from gridquake.invariants.results import Violation
from gridquake.scenario.findings import KnownFinding
from gridquake.verdicts.result import Result


def reason_for(violation: Violation, known: Iterable[KnownFinding], name: str, case: dict[str, str]) -> str:
    matches = (f for f in known if f.is_about(name, case) and f.covers(violation.invariant, violation.subject))
    return next((finding.reason.strip() for finding in matches), "")


def no_longer_occurring(known: Iterable[KnownFinding], results: Sequence[Result]) -> list[KnownFinding]:
    """Those whose scenario has put their invariant to the test, and has not shown them in any run."""
    gone = []
    for finding in known:
        runs = [result for result in results if finding.is_about(result.name, result.case)]
        shown = any(finding.covers(v.invariant, v.subject) for run in runs for v in run.violations)
        if not shown and any(_could_have_shown(run, finding.invariant) for run in runs):
            gone.append(finding)
    return gone


def _could_have_shown(result: Result, invariant: str) -> bool:
    untested = any(f.invariant == invariant and f.status in ("untested", "doubtful") for f in result.invariants)
    return (result.verdict == "passed" or (result.verdict == "violated" and result.completed)) and not untested
