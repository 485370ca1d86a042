"""Describes a result in words: the promise, the few events that break the promise, and how to replay the run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from gridquake.history.events import Event
from gridquake.history.promises import LIMITS, show_amount
from gridquake.invariants import INVARIANTS
from gridquake.invariants.results import Violation
from gridquake.report import incident_text, load_table
from gridquake.report.standing import standing
from gridquake.report.text import counted, printable
from gridquake.scenario.catalogue import TOPOLOGIES
from gridquake.scenario.findings import KnownFinding
from gridquake.scenario.model import label
from gridquake.verdicts.result import Result

if TYPE_CHECKING:
    from gridquake.doctor.machine_checks import Check
    from gridquake.suites.selftest import Trial

_VIOLATIONS_SHOWN = 3
_FILES_SHOWN = 10
_INCIDENTS_IN_FULL, _INCIDENTS_SHOWN = 5, 15


def describe(result: Result) -> str:
    return printable(_lines(result))


def describe_trial(trial: "Trial") -> str:
    return printable(_trial_lines(trial))


def describe_check(check: "Check") -> str:
    first, *more = check.detail.splitlines() or [""]
    status = check.status.upper() if check.status == "failed" else check.status
    return printable([f"{status:<8} {check.name}" + (f": {first}" if first else ""), *(f"  {line}" for line in more)])


def describe_gone(finding: KnownFinding) -> str:
    return printable([finding.at("", f"the accepted finding {finding} no longer occurs")])


def tally(results: list[Result]) -> str:
    verdicts = Counter("violated but accepted" if result.accepted else standing(result) for result in results)
    return ", ".join(f"{number} {verdict}" for verdict, number in verdicts.items())


def versions(result: Result) -> str:
    return "; ".join(dict.fromkeys(f"{name} {v}" for name, hosts in result.versions.items() for v in hosts.values()))


def tested(result: Result) -> str:
    """Returns the versions that a run on a real cluster tested. In `sim`, the build is always gridquake's own."""
    if result.runtime in (None, "sim"):
        return ""
    if result.verdict != "passed" or result.versions:
        return versions(result)
    is_ours = result.scheduler == "reference"
    return f"gridquake {result.gridquake_version}" if is_ours else "unknown; give each daemon a `version` command"


def notes(violation: Violation) -> Iterator[str]:
    if violation.stock:
        yield f"known of the stock build: {violation.stock}"
    if violation.accepted:
        yield f"accepted: {violation.accepted}"


def moment(event: Event) -> str:
    return f"{event.file}:{event.line}" if event.line else f"{event.latest:.2f} s"


def _evidence(events: Sequence[Event]) -> Iterable[str]:
    """Returns the lines of evidence, without repeats. Two events may come from one line of a log."""
    return dict.fromkeys(f"{moment(event):>10}  {event.quote or event}" for event in events)


def _reading(result: Result) -> Iterator[str]:
    for reading in result.reading[:_FILES_SHOWN]:
        made_of_it = f"{reading.format}, {reading.understood} of {reading.lines} lines read in this format"
        yield f"  {reading.file}: {made_of_it if reading.format else 'passed over, because its format is unknown'}"
    if rest := result.reading[_FILES_SHOWN:]:
        understood, lines = sum(file.understood for file in rest), sum(file.lines for file in rest)
        yield f"  and {len(rest)} more files: {understood} of {lines} lines read in their formats"


def _limits_of_logs(result: Result) -> Iterator[str]:
    untested: dict[str, list[str]] = {}
    for finding in result.invariants:
        if finding.status == "untested":
            untested.setdefault(finding.reason, []).append(finding.invariant)
    yield from (f"  not tested: {', '.join(names)}: {reason}" for reason, names in untested.items())


def _try_it(scenarios: list[str], result: Result) -> Iterator[str]:
    if scenarios:
        scheduler = f" --scheduler {result.scheduler}" * bool(
            result.scheduler and (TOPOLOGIES / result.scheduler).is_dir()
        )
        yield f"    to try it in a test cluster: gridquake run {' '.join(scenarios)}{scheduler}"


def _lines(result: Result) -> Iterator[str]:
    held = [finding.invariant for finding in result.invariants if finding.status == "held"]
    title = f"{result.verdict:<12} {label(result.name, result.case)}"
    remarks = [f"{len(held)} of {len(result.invariants)} invariants put to the test"] * (result.verdict == "passed")
    remarks += ["accepted"] * result.accepted
    remarks += [f"not judged: {name}" for name in dict.fromkeys(it.invariant for it in result.not_judged)]
    yield title + f"  ({'; '.join(remarks)})" * bool(remarks)
    for it in result.not_judged[:_VIOLATIONS_SHOWN]:
        yield f"  not judged by {it.invariant}: {it.subject} {it.message}, but {it.reason}"
    yield from (f"  an earlier try was inconclusive: {reason}" for reason in result.earlier_tries)
    yield from _reading(result)
    yield from (f"  {line}" for line in (load_table.lines(result.load) if result.load else ()))
    yield from (f"  {line}" for line in result.reason.splitlines())
    for incident in result.incidents[:_INCIDENTS_IN_FULL]:
        yield from (f"  {line}" for line in incident_text.lines(incident))
        yield from _try_it(incident.scenarios, result)
    for incident in result.incidents[_INCIDENTS_IN_FULL:_INCIDENTS_SHOWN]:
        yield from (f"  {line}" for line in incident_text.brief_lines(incident))
    if (more := len(result.incidents) - _INCIDENTS_SHOWN) > 0:
        yield f"  and {counted(more, 'more incident')}; --json and --out give them all"
    for invariant in dict.fromkeys(violation.invariant for violation in result.violations):
        yield from _broken_promise([v for v in result.violations if v.invariant == invariant], result)
    if result.reading:
        yield from _limits_of_logs(result)
    if result.load or result.verdict not in ("passed", "unsupported"):
        rate = result.reproduced and "in {} of {} more runs".format(*result.reproduced)
        facts = {
            "the later steps were not run": result.stopped_by,
            "versions": versions(result),
            "scenario": result.scenario_file,
            "reproduced": rate,
            "replay": result.replay,
            "files": result.dir,
            "kept": result.kept and f"gridquake shell --cluster {result.kept} [HOST]; `gridquake clean` removes it",
        }
        yield from (f"  {key}: {value}" for key, value in facts.items() if value)
    elif tested(result):
        yield f"  versions: {tested(result)}"


def _broken_promise(violations: list[Violation], result: Result) -> Iterator[str]:
    name = violations[0].invariant
    yield f"  {name}: {violations[0].promise}"
    for violation in sorted(violations, key=lambda violation: bool(violation.accepted))[:_VIOLATIONS_SHOWN]:
        yield f"    {violation.subject} {violation.message}"
        yield from (f"      {line}" for line in _evidence(violation.evidence))
        yield from (f"      {note}" for note in notes(violation))
    if (more := len(violations) + result.more_violations.get(name, 0) - _VIOLATIONS_SHOWN) > 0:
        yield f"    and {more} more like these"
    yield from _try_it(violations[0].scenarios, result)
    usual = INVARIANTS[name].limits if name in INVARIANTS else ()
    for limit in dict.fromkeys(limit for violation in violations for limit in violation.limits or usual):
        promise = result.promises[limit]
        yield f"    limit: {limit} = {show_amount(promise.value, LIMITS[limit].unit)} ({promise.basis})"


def _trial_lines(trial: "Trial") -> Iterator[str]:
    title = f"{trial.defect or 'the clean build'} in {trial.scenario}"
    seeds = f"{trial.seeds} seed{'s' * (trial.seeds != 1)}"
    if trial.unsupported:
        yield f"{'unsupported':<12} {title}"
        yield f"  {trial.unsupported}"
    elif trial.failures:
        yield f"{'MISSED' if trial.defect else 'NOT PASSED':<12} {title}: {len(trial.failures)} wrong in {seeds}"
        yield from (f"  {line}" for line in _lines(trial.failures[0]))
        if trial.failures[0].verdict == "passed":
            yield f"    replay: {trial.failures[0].replay}"
    else:
        yield f"{'caught' if trial.defect else 'passed':<12} {title} ({seeds})"
        violations = trial.example.violations if trial.example else []
        for violation in {violation.invariant: violation for violation in reversed(violations)}.values():
            yield f"  {violation.invariant}: {violation.subject} {violation.message}"
