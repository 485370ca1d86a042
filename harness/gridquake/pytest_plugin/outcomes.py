"""Verdicts as pytest's outcomes: `unsupported` skips, and all but `passed` fail."""

import os
from collections.abc import Callable
from pathlib import Path

import pytest

from gridquake.pytest_plugin import settings
from gridquake.pytest_plugin.hooks import RESULT_FOLDER
from gridquake.report import files, terminal
from gridquake.runner.known import no_longer_occurring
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


def conclude(item: pytest.Item, result: Result) -> None:
    files.save(result)
    if result.dir:
        # Properties reach the process that writes the summary, even from a worker.
        item.user_properties.append((RESULT_FOLDER, result.dir))
    if result.accepted:
        pytest.xfail("; ".join(dict.fromkeys(f"{v.invariant}, accepted: {v.accepted}" for v in result.violations)))
    if result.verdict == "unsupported":
        pytest.skip(f"unsupported: {result.reason}")
    if result.verdict != "passed":
        raise pytest.fail.Exception(terminal.describe(result), pytrace=False) from None


def flag_gone_findings(reporter: pytest.TerminalReporter, config: pytest.Config, folders: list[str]) -> None:
    known = settings.setup_for(config, settings.runtimes(config)[0]).known
    results = [files.load(Path(folder)) for folder in folders if known and Path(folder).exists()]
    for finding in no_longer_occurring(known, results):
        reporter.write_line(f"gridquake: {terminal.describe_gone(finding)}", yellow=True)


def progress(config: pytest.Config) -> Callable[[str], None]:
    """Building an image takes a minute, which must not look like a hang."""

    def show(message: str) -> None:
        reporter, capture = map(config.pluginmanager.get_plugin, ("terminalreporter", "capturemanager"))
        if reporter and capture:
            with capture.global_and_fixture_disabled():
                reporter.write_line(f"gridquake: {message}")
                reporter.flush()

    return show
