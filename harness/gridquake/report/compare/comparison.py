"""Compares two folders of runs, lists the differences, and gives a verdict."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from gridquake.report.builds import builds_of, show_limit
from gridquake.report.compare.findings import finding_changes
from gridquake.report.compare.load import load_changes
from gridquake.report.compare.model import Comparison, Doubt, FindingStatus, Gap, Verdict
from gridquake.report.compare.trials import is_same_test, trials_in
from gridquake.report.saved import find_results
from gridquake.report.standing import is_settled
from gridquake.report.terminal import versions
from gridquake.verdicts.result import Result

Trials = dict[str, list[Result]]


def compare_folders(old_folder: Path, new_folder: Path) -> Comparison:
    old_results, new_results = find_results(old_folder), find_results(new_folder)
    old, new = trials_in(old_folder, old_results), trials_in(new_folder, new_results)
    pairs = [(name, old.get(name, []), new.get(name, [])) for name in sorted(old | new)]
    findings = [change for pair in pairs for change in finding_changes(*pair)]
    comparison = Comparison(
        verdict="not-settled",
        old=[f"{build.title}: {build.tally}" for build in builds_of(old_results)],
        new=[f"{build.title}: {build.tally}" for build in builds_of(new_results)],
        compared=sum(bool(_judged(before) and _judged(after)) for _, before, after in pairs),
        findings=sorted(findings, key=lambda change: get_args(FindingStatus).index(change.status)),
        no_longer_tested=[*_gaps(old, new)],
        not_conclusive=[Doubt(name, run.reason, run.dir) for name in new for run in new[name] if _is_in_doubt(run)],
        load=[change for pair in pairs for change in load_changes(*pair)],
        limits=[*dict.fromkeys(note for _, before, after in pairs for note in _limits(before, after))],
    )
    comparison.builds = [*_differences(old_results, new_results)]
    comparison.rewritten = [name for name, was, now in pairs if was and now and not is_same_test(was[-1], now[-1])]
    comparison.verdict = _verdict(comparison)
    return comparison


def _verdict(comparison: Comparison) -> Verdict:
    """Returns the verdict. Anything that may be a regression, or may hide a regression, prevents a pass."""
    statuses = {*(it.status for it in comparison.findings), *(it.status for it in comparison.load)}
    if statuses & {"new", "worse"}:
        return "regression"
    is_open = statuses & {"maybe-new", "maybe-worse", "not-retested"} or comparison.not_conclusive
    has_gaps = any(not gap.is_made_up_for for gap in comparison.no_longer_tested)
    return "not-settled" if is_open or has_gaps or not comparison.compared else "no-regression"


def _judged(runs: list[Result]) -> list[Result]:
    return [run for run in runs if run.verdict in ("passed", "violated")]


def _is_in_doubt(run: Result) -> bool:
    return run.verdict in ("inconclusive", "error") or (run.verdict == "violated" and bool(run.reason))


def _tested(run: Result) -> set[str]:
    return {finding.invariant for finding in run.invariants if finding.status in ("held", "violated")}


def _gaps(old: Trials, new: Trials) -> Iterator[Gap]:
    tested_anywhere = {name for runs in new.values() for run in _judged(runs) for name in _tested(run)}
    for scenario, runs in old.items():
        after = new.get(scenario, [])
        if _judged(runs) and not _judged(after):
            why = f"{after[-1].verdict}: {after[-1].reason}" if after else "the test was not run"
            yield Gap(scenario=scenario, reason=why)
        # Use only passed runs. A violation triggers extra invariants, and its fix must not look like lost coverage.
        elif passed := [_tested(run) for run in runs if run.verdict == "passed"]:
            lost = set.intersection(*passed).difference(*map(_tested, _judged(after)))
            for name in sorted(lost):
                reasons = (it.reason for it in after[-1].invariants if it.invariant == name)
                why = next(reasons, "the new runs have no such invariant")
                yield Gap(scenario=scenario, invariant=name, reason=why, is_made_up_for=name in tested_anywhere)
        if any(map(is_settled, runs)) and _judged(after) and not any(map(is_settled, after)):
            yield Gap(scenario=scenario, reason="a violation now stops the scenario before its end")


def _differences(old: list[Result], new: list[Result]) -> Iterator[str]:
    was, now = (
        {what: it for run in _judged(runs) for what, it in {**run.made_with, "version": versions(run)}.items() if it}
        for runs in (old, new)
    )
    for what in sorted(was | now):
        if was.get(what) != now.get(what):
            yield f"{what} was {was.get(what, 'not given')}, and is {now.get(what, 'not given')}"


def _limits(old: list[Result], new: list[Result]) -> Iterator[str]:
    if (before := _judged(old)) and (after := _judged(new)):
        for name, was in before[-1].promises.items():
            if (now := after[-1].promises.get(name)) and now.value != was.value:
                yield f"{name} was {show_limit(name, was)}, and is {show_limit(name, now)}"
