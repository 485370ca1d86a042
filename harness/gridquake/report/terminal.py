"""A result in words: the promise, the few events that break it, and how to see it again."""

from collections import Counter
from collections.abc import Iterable, Iterator

from gridquake.history.events import Event
from gridquake.history.promises import LIMITS, show_amount
from gridquake.invariants import INVARIANTS
from gridquake.invariants.judge import Violation
from gridquake.runner.selftest import Trial
from gridquake.runner.verdict import Result
from gridquake.scenario.model import label

_VIOLATIONS_SHOWN = 3


def describe(result: Result) -> str:
    return printable(_lines(result))


def describe_trial(trial: Trial) -> str:
    return printable(_trial_lines(trial))


def tally(results: list[Result]) -> str:
    return ", ".join(f"{number} {verdict}" for verdict, number in Counter(r.verdict for r in results).items())


def printable(lines: Iterable[str]) -> str:
    """Names and log lines come from outside, and must not be able to steer the terminal."""
    return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)


def moment(event: Event) -> str:
    return f"line {event.line}" if event.line else f"{event.latest:.2f} s"


def _lines(result: Result) -> Iterator[str]:
    held = [finding.invariant for finding in result.invariants if finding.status == "held"]
    title = f"{result.verdict:<12} {label(result.name, result.case)}"
    yield (
        f"{title}  ({len(held)} of {len(result.invariants)} invariants put to the test)"
        if result.verdict == "passed"
        else title
    )
    if result.reading:
        yield f"  read as: {result.reading}"
    yield from (f"  {line}" for line in result.reason.splitlines())
    for invariant in dict.fromkeys(violation.invariant for violation in result.violations):
        yield from _broken_promise([v for v in result.violations if v.invariant == invariant], result)
    if result.verdict not in ("passed", "unsupported"):
        yield from (f"  {key}: {value}" for key, value in (("replay", result.replay), ("files", result.dir)) if value)


def _broken_promise(violations: list[Violation], result: Result) -> Iterator[str]:
    name = violations[0].invariant
    yield f"  {name}: {violations[0].promise}"
    for violation in violations[:_VIOLATIONS_SHOWN]:
        yield f"    {violation.subject} {violation.message}"
        yield from (f"      {moment(event):>10}  {event}" for event in violation.evidence)
    if len(violations) > _VIOLATIONS_SHOWN:
        yield f"    and {len(violations) - _VIOLATIONS_SHOWN} more"
    for limit in INVARIANTS[name].limits if name in INVARIANTS else ():
        promise = result.promises[limit]
        yield f"    limit: {limit} = {show_amount(promise.value, LIMITS[limit].unit)} ({promise.basis})"


def _trial_lines(trial: Trial) -> Iterator[str]:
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
