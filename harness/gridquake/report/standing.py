"""Classifies a run, in the words that every report uses."""

from collections.abc import Iterable

from gridquake.verdicts.result import Result

_WORST_FIRST = ("violated", "error", "inconclusive", "accepted", "passed", "unsupported")


def standing(result: Result) -> str:
    """Returns the run's verdict. If every violation is accepted, returns `accepted` or `inconclusive` instead."""
    if result.violations and all(violation.accepted for violation in result.violations):
        return "accepted" if result.accepted else "inconclusive"
    return result.verdict


def badness(result: Result) -> int:
    return -_WORST_FIRST.index(standing(result))


def worst(results: Iterable[Result]) -> Result:
    return max(results, key=badness)


def is_amiss(result: Result) -> bool:
    return standing(result) not in ("passed", "unsupported")


def is_settled(result: Result) -> bool:
    """Returns whether the run reached its end. Only then is the absence of a finding evidence."""
    return result.verdict == "passed" or (result.verdict == "violated" and result.completed and not result.reason)


def in_brief(result: Result) -> str:
    if result.violations and standing(result) != "inconclusive":
        first = min(result.violations, key=lambda violation: bool(violation.accepted))
        return f"{first.invariant}: {first.subject} {first.message}"
    return result.reason
