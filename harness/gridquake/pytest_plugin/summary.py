"""A session's chaos tests, as the reports of a suite."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec
import pytest

from gridquake.history.errors import InputError
from gridquake.pytest_plugin import settings
from gridquake.pytest_plugin.hooks import RESULT, RESULT_ATTRIBUTE
from gridquake.report import terminal
from gridquake.report.standing import standing
from gridquake.report.suite import Suite
from gridquake.runner.known import no_longer_occurring
from gridquake.runner.verdict import Result

_LONGEST_ACCOUNT = 1000


class Summary:
    """A plugin. Under xdist, the workers know which tests are ours, and only the controller how they all ended."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._results: list[Result] = []
        # Failures that no result tells of, such as a mistake in a file or a mark, or a worker that crashed.
        self._troubles: list[str] = []
        self._ended: set[str] = set()
        self._lines: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if any(item.get_closest_marker("chaos") for item in session.items) and self._runs_tests():
            # The tests will fail for it.
            with suppress(InputError):
                self._suite().begin()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and self._may_hold_chaos_tests(report.nodeid.partition("::")[0]):
            self._note(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._ended.add(report.nodeid)
        result = self._take(getattr(report, RESULT_ATTRIBUTE, None))
        is_ours = "chaos" in report.keywords or str(report.when) == "???"
        if report.failed and is_ours and not (result and standing(result) in ("violated", "error", "inconclusive")):
            self._note(report)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput") or not self._runs_tests():
            return
        # An interrupted test has a result, and no report.
        for item in getattr(session, "items", ()):
            self._take(item.stash.get(RESULT, None))
        with suppress(InputError):
            if (suite := self._suite()).is_unfinished or self._results or self._troubles:
                self._results.sort(key=lambda it: (it.name, it.ended_at or 0))
                if index := suite.end(self._results, self._lines.append, [*self._troubles, *self._stops(session)]):
                    self._lines.append(f"report: {index}")
                elif not session.exitstatus:
                    session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
                known = settings.setup_for(self._config, settings.runtimes(self._config)[0]).known
                self._lines[:0] = map(terminal.describe_gone, no_longer_occurring(known, self._results))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self._lines:
            terminalreporter.write_line(f"gridquake: {line}")

    def _runs_tests(self) -> bool:
        option = self._config.getoption
        return not any(map(option, ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")))

    def _suite(self) -> Suite:
        config = self._config
        chosen = {"-k": config.option.keyword, "-m": config.option.markexpr, "shard": settings.setting(config, "shard")}
        paths = config.args if config.args_source == config.ArgsSource.ARGS else []
        words = ["pytest", *paths, *(f"{name} {value}" for name, value in chosen.items() if value)]
        return Suite(settings.out(config), " ".join([*words, "on", str(settings.setting(config, "scheduler"))]))

    def _take(self, saved: str | None) -> Result | None:
        if not saved:
            return None
        self._results.append(msgspec.json.decode(saved, type=Result))
        return self._results[-1]

    def _note(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        self._troubles.append(f"{report.nodeid} failed: {report.longreprtext[-_LONGEST_ACCOUNT:]}")

    def _stops(self, session: pytest.Session) -> Iterator[str]:
        if (left := session.testscollected - len(self._ended)) > 0:
            yield f"it did not come to its end: {left} of {session.testscollected} tests were not run"
        elif session.exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) and not (
            session.shouldfail or session.shouldstop
        ):
            yield "it did not come to its end: it was interrupted"

    def _may_hold_chaos_tests(self, name: str) -> bool:
        path = self._config.rootpath / name
        if path.suffix != ".py" or not os.access(path, os.R_OK):
            return path.suffix in (".yaml", ".yml")
        return bool(re.search(rb"gridquake|chaos|\bcluster\b", path.read_bytes()))
