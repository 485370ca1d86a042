"""A session's chaos tests, as the reports of a suite."""

from collections.abc import Iterator
from typing import Any

import msgspec
import pytest

from gridquake.history.errors import InputError
from gridquake.pytest_plugin import settings
from gridquake.pytest_plugin.hooks import RESULT, RESULT_ATTRIBUTE, THIS_ITEM
from gridquake.report import terminal
from gridquake.report.ending import write_reports
from gridquake.runner.known import no_longer_occurring
from gridquake.runner.verdict import Result


def sum_up(
    reporter: pytest.TerminalReporter, config: pytest.Config, reports: list[Any], *, was_interrupted: bool
) -> None:
    def say(message: str, **markup: bool) -> None:
        reporter.write_line(f"gridquake: {message}", **markup)

    saved = [getattr(report, RESULT_ATTRIBUTE, None) for report in reports]
    # An interrupted test has a result, and no report.
    saved += [config.stash[THIS_ITEM].stash.get(RESULT, None)] if THIS_ITEM in config.stash else []
    results = [*(msgspec.json.decode(it, type=Result) for it in saved if it), *_failures_with_no_result(reports)]
    if not results:
        return
    try:
        out, known = settings.out(config), settings.setup_for(config, settings.runtimes(config)[0]).known
    except InputError:
        # The tests have failed for it.
        return
    results.sort(key=lambda it: (it.name, it.ended_at or 0))
    for finding in no_longer_occurring(known, results):
        say(terminal.describe_gone(finding), yellow=True)
    selection = " ".join(["pytest", *config.invocation_params.args])
    if index := write_reports(out, results, say, selection, KeyboardInterrupt() if was_interrupted else None):
        say(f"report: {index}")


def _failures_with_no_result(reports: list[Any]) -> Iterator[Result]:
    """Such as a mistake in a file or a mark, or a worker that crashed."""
    for report in reports:
        if getattr(report, "failed", False) and not getattr(report, RESULT_ATTRIBUTE, None):
            is_ours = "chaos" in (getattr(report, "keywords", None) or ())
            if is_ours or report.when == "???" or report.nodeid.endswith((".yaml", ".yml")):
                yield Result(name=report.nodeid, verdict="error", reason=report.longreprtext[-1000:])
