"""Verdicts as pytest's outcomes: `unsupported` skips, and all but `passed` fail."""

import os
from collections.abc import Callable

import pytest

from gridquake.report import files, terminal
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


def conclude(result: Result) -> None:
    files.save(result)
    if result.verdict == "unsupported":
        pytest.skip(f"unsupported: {result.reason}")
    if result.verdict != "passed":
        raise pytest.fail.Exception(terminal.describe(result), pytrace=False) from None


def progress(config: pytest.Config) -> Callable[[str], None]:
    """Building an image takes a minute, which must not look like a hang."""

    def show(message: str) -> None:
        reporter, capture = map(config.pluginmanager.get_plugin, ("terminalreporter", "capturemanager"))
        if reporter and capture:
            with capture.global_and_fixture_disabled():
                reporter.write_line(f"gridquake: {message}")
                reporter.flush()

    return show
