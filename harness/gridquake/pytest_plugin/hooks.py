"""pytest loads this in every project on the machine, so the harness is imported only where it is used."""

import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from gridquake.runner.cluster import Cluster

_SETTINGS = {
    "scheduler": "the scheduler under test: a built-in name or a folder",
    "runtime": "sim, docker or attach; with `sim,docker` each test runs in both",
    "hosts": "the number of agents",
    "seed": "the seed of the sim runtime (default: 0)",
    "out": "where each run leaves its folder (default: gridquake-out)",
    "site": "the site's file, for attach (default: the scheduler folder's site.yaml)",
    "known": "the findings that are accepted (default: the scheduler folder's known-findings.yaml)",
    "defect": "a defect of the reference scheduler to switch on",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gridquake")
    for name, description in _SETTINGS.items():
        group.addoption(f"--gridquake-{name}", metavar=name.upper(), help=description)
        parser.addini(f"gridquake_{name}", description, default=None)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "chaos(tests, agents, config, traits, faults, backup): a test that gridquake judges"
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix not in (".yaml", ".yml") or not _is_scenario(file_path, parent):
        return None
    from gridquake.pytest_plugin.scenario_files import ScenarioFile

    return ScenarioFile.from_parent(parent, path=file_path)


def _is_scenario(path: Path, parent: pytest.Collector) -> bool:
    config = parent.config
    in_use = config.getoption("gridquake_scheduler") or config.getini("gridquake_scheduler")
    # These are taken whatever they hold, so that a mistake in one is reported and not passed over.
    if in_use and (path.parent.name == "scenarios" or parent.session.isinitpath(path)):
        return True
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return bool(re.search(r"^steps:", text, re.MULTILINE) and re.search(r"^\s*- +submit:", text, re.MULTILINE))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "gridquake_runtime" in metafunc.fixturenames:
        from gridquake.pytest_plugin.settings import runtimes

        if len(names := runtimes(metafunc.config)) > 1:
            metafunc.parametrize("gridquake_runtime", names)


@pytest.fixture
def gridquake_runtime(pytestconfig: pytest.Config) -> str | None:
    """The name of the runtime, or None for the scheduler's default."""
    from gridquake.pytest_plugin.settings import runtimes

    return runtimes(pytestconfig)[0]


@pytest.fixture
def cluster(request: pytest.FixtureRequest, gridquake_runtime: str | None) -> "Iterator[Cluster]":
    """A fresh cluster. When the test returns, every invariant judges its history."""
    from gridquake.pytest_plugin.python_tests import provide_cluster

    yield from provide_cluster(request.node, gridquake_runtime)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Judging here, and not in the fixture, makes a violation a failure and not a teardown error."""
    try:
        yield
    except BaseException as error:
        _judge(item, error)
        raise
    _judge(item, None)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    reports = [report for reports in terminalreporter.stats.values() for report in reports]
    properties = (pair for report in reports for pair in getattr(report, "user_properties", ()))
    if folders := {str(value) for name, value in properties if name == RESULT_FOLDER}:
        from gridquake.pytest_plugin.outcomes import flag_gone_findings

        flag_gone_findings(terminalreporter, config, sorted(folders))


RESULT_FOLDER = "gridquake_dir"
RUN_IN_PROGRESS = pytest.StashKey[object]()


def _judge(item: pytest.Item, error: BaseException | None) -> None:
    if RUN_IN_PROGRESS in item.stash:
        from gridquake.pytest_plugin.python_tests import judge

        judge(item, error)
