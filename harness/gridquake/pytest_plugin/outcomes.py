"""Verdicts as pytest's outcomes: `unsupported` skips, and all but `passed` fail."""

import os

import msgspec
import pytest

from gridquake.pytest_plugin.hooks import RESULT
from gridquake.report import terminal
from gridquake.report.ending import keep
from gridquake.runner.verdict import Result
from gridquake.runtimes.protocol import Runtime, Unavailable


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


def record(item: pytest.Item, result: Result) -> None:
    item.stash[RESULT] = msgspec.json.encode(keep(result)).decode()
    if result.dir:
        item.user_properties.append(("gridquake_dir", result.dir))


def conclude(item: pytest.Item, result: Result) -> None:
    record(item, result)
    if result.accepted:
        pytest.xfail("; ".join(dict.fromkeys(f"{v.invariant}, accepted: {v.accepted}" for v in result.violations)))
    if result.verdict == "unsupported":
        pytest.skip(f"unsupported: {result.reason}")
    if result.verdict != "passed":
        raise pytest.fail.Exception(terminal.describe(result), pytrace=False) from None
