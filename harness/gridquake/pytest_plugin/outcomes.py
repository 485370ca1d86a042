"""Turns verdicts into pytest's outcomes. `passed` passes, `unsupported` skips, and every other verdict fails."""

import json
import os

import msgspec
import pytest

from gridquake.history.secrets import mask, without_secrets
from gridquake.pytest_plugin.state import RESULT
from gridquake.report import terminal
from gridquake.report.ending import keep
from gridquake.report.text import clean
from gridquake.runtimes.protocol import Runtime, Unavailable
from gridquake.verdicts.result import Result


def require(runtime: type[Runtime]) -> None:
    try:
        runtime.check_available()
    except Unavailable as error:
        reason = str(error)
    else:
        return
    # In CI a skip would be a green run that tested nothing.
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(f"{reason} (CI is set, so the test fails and is not skipped)", pytrace=False)
    pytest.skip(reason)


def stash(item: pytest.Item, result: Result) -> None:
    """Stores the masked result for the summary, whose process may not know this test's secrets."""
    # The folder's name is not masked, because the summary links to the folder.
    item.stash[RESULT] = json.dumps(without_secrets(msgspec.to_builtins(result)) | {"dir": result.dir})


def unstash(saved: str) -> Result:
    return msgspec.convert(json.loads(saved), Result)


def mask_report(report: pytest.TestReport) -> None:
    """Masks a test's report. pytest shows a failed test's source, values and output, which may hold a secret."""
    report.sections = [(title, mask(text)) for title, text in report.sections]
    if report.failed and (masked := mask(report.longreprtext)) != report.longreprtext:
        report.longrepr = masked


def record(item: pytest.Item, result: Result) -> None:
    stash(item, keep(result))
    if result.dir:
        item.user_properties.append(("gridquake_dir", clean(result.dir)))


def conclude(item: pytest.Item, result: Result) -> None:
    record(item, result)
    if result.accepted:
        pytest.xfail("; ".join(dict.fromkeys(f"{v.invariant}, accepted: {v.accepted}" for v in result.violations)))
    if result.verdict == "unsupported":
        pytest.skip(clean(f"unsupported: {result.reason}"))
    if result.verdict != "passed":
        raise pytest.fail.Exception(terminal.describe(result), pytrace=False) from None
