"""Shows a command's results, and works out its exit status."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from gridquake.cli.console import progress, show
from gridquake.report import files, terminal
from gridquake.report.text import printable
from gridquake.scenario.findings import KnownFinding
from gridquake.verdicts.known import no_longer_occurring
from gridquake.verdicts.result import Result

if TYPE_CHECKING:
    from gridquake.report.suite import Suite


def _always(name: str) -> bool:
    return True


def report(
    coming: Iterable[Result],
    options: Namespace,
    known: list[KnownFinding],
    suite: "Suite | None" = None,
    must_run: Callable[[str], bool] = _always,
) -> int:
    results, index = gather(coming, options, suite)
    gone = [terminal.describe_gone(finding) for finding in no_longer_occurring(known, results)]
    misspellings = _misspellings(known, results) if known else []
    if options.json:
        print(files.as_json({"results": results, "no_longer_occurring": gone, "misspelt_findings": misspellings}))
    else:
        link = [printable([f"report: {index}"])] if index else []
        print("\n".join(["", *gone, *misspellings, *link, terminal.tally(results)]))
    return exit_status(results, must_run) or (3 if suite and not index else 0)


def gather(coming: Iterable[Result], options: Namespace, suite: "Suite | None") -> tuple[list[Result], Path | None]:
    """Shows each result as it comes. Returns the results, and the suite's index page if that page was written."""
    results: list[Result] = []
    try:
        if suite:
            suite.begin()
        for result in coming:
            results.append(result)
            show(terminal.describe(result), options.json)
    except BaseException as error:
        if suite and (results or suite.is_unfinished):
            suite.end(results, progress, [f"the suite did not come to its end: {str(error) or 'it was interrupted'}"])
        raise
    return results, suite.end(results, progress) if suite else None


def exit_status(results: list[Result], must_run: Callable[[str], bool] = _always) -> int:
    if any(not violation.accepted for result in results for violation in result.violations):
        return 1
    good = {result.name for result in results if result.verdict == "passed" or result.accepted}
    for result in results:
        # A scenario with a matrix counts as supported if any of its cases is supported.
        excused = result.verdict == "unsupported" and (result.name in good or not must_run(result.name))
        if not (result.verdict == "passed" or result.accepted or excused):
            return 3
    return 0 if good else 3


def _misspellings(known: list[KnownFinding], results: list[Result]) -> list[str]:
    # This import is late, because it loads all that is needed to run a test, and `check` needs none of that.
    from gridquake.suites.selection import misspelt

    return [printable([warning]) for warning in misspelt(known, results)]
