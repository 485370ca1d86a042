"""Verdicts as pytest's outcomes: `unsupported` skips, and all but `passed` fail."""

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
        pytest.fail(f"{reason} (CI is set, so this is no reason to skip)", pytrace=False)
    pytest.skip(reason)


def stash(item: pytest.Item, result: Result) -> None:
    """Leaves the result for the summary, which may be in a process that does not know this test's secrets."""
    # The summary links to the folder, so the folder's name must arrive as it is.
    item.stash[RESULT] = json.dumps(without_secrets(msgspec.to_builtins(result)) | {"dir": result.dir})


def unstash(saved: str) -> Result:
    return msgspec.convert(json.loads(saved), Result)


def mask_report(report: pytest.TestReport) -> None:
    """pytest shows a failed test's source, values and output, and any of them may hold a secret setting."""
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
