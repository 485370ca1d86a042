"""Writes the reports of a suite for a session's chaos tests."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import pytest

from gridquake.history.errors import InputError
from gridquake.planning.setup import Setup
from gridquake.pytest_plugin import settings
from gridquake.pytest_plugin.outcomes import unstash
from gridquake.pytest_plugin.state import CHAOS_ATTRIBUTE, RESULT, RESULT_ATTRIBUTE, is_subtest
from gridquake.report import terminal
from gridquake.report.standing import is_amiss
from gridquake.report.suite import Suite
from gridquake.report.text import clean
from gridquake.runner.stamps import stamped
from gridquake.suites.selection import misspelt
from gridquake.verdicts.known import no_longer_occurring
from gridquake.verdicts.result import Result

_LONGEST_FAILURE_TEXT = 1000
_SELECTING = "keyword", "markexpr", "deselect", "ignore", "ignore_glob", "lf", "stepwise"
_CHOICES = "scheduler", "runtime", "hosts", "seed", "defect", "shard", "builtin"
_CUT_OFF = pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR


class Summary:
    """A pytest plugin that gathers the results.

    Under xdist, only the workers know which tests are chaos tests, and only the controller knows how all tests ended.
    """

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._results: list[Result] = []
        # The failures that have no result, such as a mistake in a file or a mark, or a worker that crashed.
        self._troubles: list[str] = []
        self._begun = 0
        self._has_a_test_passed = False
        self._runs_tests = False
        self._lines: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        self._runs_tests = not any(self._config.getoption(name, False) for name in ("collectonly", "setuponly"))
        if self._runs_tests and any(item.get_closest_marker("chaos") for item in session.items):
            try:
                self._suite().begin()
            except InputError as error:
                # A worker cannot stop the session. The controller meets the same error when it writes the reports.
                if not hasattr(self._config, "workerinput"):
                    self._runs_tests = False
                    raise pytest.UsageError(str(error)) from None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """Notes each failure to collect, because the file may hold chaos tests."""
        if report.failed:
            self._note(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._begun += report.when == "setup"
        self._has_a_test_passed |= report.when == "call" and report.passed and not is_subtest(report)
        result = self._take(getattr(report, RESULT_ATTRIBUTE, None))
        is_ours = getattr(report, CHAOS_ATTRIBUTE, False) or str(report.when) == "???"
        if report.failed and is_ours and not (result and is_amiss(result) and not result.accepted):
            self._note(report)
        elif report.skipped and is_ours and not result and isinstance(report.longrepr, tuple):
            with suppress(InputError):
                skipped = Result(name=report.nodeid, verdict="unsupported", reason=report.longrepr[2])
                self._results.append(stamped(skipped, self._setup))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self._config, "workerinput") or not self._runs_tests:
            return
        # An interrupted test has a result, but no report.
        for item in getattr(session, "items", ()):
            self._take(item.stash.get(RESULT, None))
        with suppress(InputError):
            if (suite := self._suite()).is_unfinished or self._results or self._troubles:
                self._results.sort(key=lambda it: (it.name, it.ended_at or 0))
                if index := suite.end(self._results, self._lines.append, [*self._troubles, *self._stops(session)]):
                    self._lines.append(f"report: {index}")
                elif not session.exitstatus:
                    session.exitstatus = pytest.ExitCode.INTERNAL_ERROR
                self._lines[:0] = self._remarks()
            if self._results and all(result.verdict == "unsupported" for result in self._results):
                self._lines.append(f"no chaos test gave a verdict: {self._results[0].reason}")
                # Beside other tests, chaos tests may skip, as they do on a machine with no Docker.
                if not (session.exitstatus or self._has_a_test_passed):
                    session.exitstatus = pytest.ExitCode.TESTS_FAILED
            if settings.passes_over_builtin(self._config):
                self._lines.append("only the named tests were run; --gridquake-builtin adds the built-in scenarios")

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self._lines:
            terminalreporter.write_line(clean(f"gridquake: {line}"))

    @cached_property
    def _setup(self) -> Setup:
        return settings.setup_for(self._config, settings.runtimes(self._config)[0])

    def _suite(self) -> Suite:
        config = self._config
        chosen = {name: config.getoption(name, None) for name in _SELECTING}
        chosen |= {name: settings.setting(config, name) for name in _CHOICES}
        paths = config.args if config.args_source == config.ArgsSource.ARGS else []
        words = ["pytest", *paths, *(f"{name}={value}" for name, value in chosen.items() if value)]
        return Suite(settings.out(config), " ".join(words))

    def _remarks(self) -> Iterator[str]:
        known, results = self._setup.known, self._results
        yield from dict.fromkeys(f"tested {it.scheduler}: {said}" for it in results if (said := terminal.tested(it)))
        yield from map(terminal.describe_gone, no_longer_occurring(known, results))
        yield from misspelt(known, results)

    def _take(self, saved: str | None) -> Result | None:
        if not saved:
            return None
        self._results.append(unstash(saved))
        return self._results[-1]

    def _note(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        self._troubles.append(f"{report.nodeid} failed: {report.longreprtext[-_LONGEST_FAILURE_TEXT:]}")

    def _stops(self, session: pytest.Session) -> Iterator[str]:
        if (left := session.testscollected - self._begun) > 0:
            yield f"the suite did not come to its end: {left} of {session.testscollected} tests were not run"
        elif session.exitstatus in _CUT_OFF and not (session.shouldfail or session.shouldstop or self._troubles):
            yield "the suite did not come to its end: it was interrupted"
