"""How a run stands, in the words that every report uses."""

from collections.abc import Iterable

from gridquake.verdicts.result import Result

_WORST_FIRST = ("violated", "error", "inconclusive", "accepted", "passed", "unsupported")


def standing(result: Result) -> str:
    """Its verdict, except that accepted violations count for what they do in the exit status."""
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
    """Whether it went to its end, so that what it does not show is evidence too."""
    return result.verdict == "passed" or (result.verdict == "violated" and result.completed and not result.reason)


def in_brief(result: Result) -> str:
    if result.violations and standing(result) != "inconclusive":
        first = min(result.violations, key=lambda violation: bool(violation.accepted))
        return f"{first.invariant}: {first.subject} {first.message}"
    return result.reason
