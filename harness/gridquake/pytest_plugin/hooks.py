"""The plugin's hooks. pytest loads this module in every project, so the harness is imported only where it is used."""

import os
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from gridquake.pytest_plugin.state import (
    CHAOS_ATTRIBUTE,
    HELD,
    NEXT_ITEM,
    RESULT,
    RESULT_ATTRIBUTE,
    RUN_IN_PROGRESS,
    SUBTEST_FAILED,
    settings_file,
)
from gridquake.scenario.file_names import is_yaml

if TYPE_CHECKING:
    from gridquake.api.cluster import Cluster

_SETTINGS = {
    "scheduler": "the scheduler under test: a built-in name or a folder",
    "runtime": "sim, docker, local or attach; with `sim,docker` each test runs in both",
    "hosts": "the number of agents",
    "seed": "the seed of the sim runtime (default: 0)",
    "out": "where each run leaves its folder (default: gridquake-out)",
    "site": "the site's file, for the attach runtime (default: the scheduler folder's site.yaml)",
    "known": "the file of accepted findings (default: the scheduler folder's known-findings.yaml)",
    "shard": "this machine's share of the chaos tests, as in 2/4",
    "defect": "a defect of the reference scheduler to switch on",
}
_SWITCHES = {
    "builtin": "also collect the built-in scenarios",
    "keep_failed": "leave a failed test's cluster running, for `gridquake shell`",
    "keep_cores": "keep core dumps and other binary files; their secrets are not masked",
}
# Other tools' files have `steps` too, so a scenario is recognised by one of gridquake's own steps.
_OUR_STEP = r"(?:^ *- |^steps: *\[)[ {]*(?:submit:|(?:wait|expect):[\s{]*(?:job|witness|host):|fault:[\s{]*name:)"
_Reporting = Generator[None, pytest.CollectReport, pytest.CollectReport]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gridquake")
    for name, description in _SETTINGS.items():
        group.addoption(f"--gridquake-{name}", metavar=name.upper(), help=description)
        parser.addini(f"gridquake_{name}", description, default=None)
    for name, description in _SWITCHES.items():
        group.addoption(f"--gridquake-{name.replace('_', '-')}", action="store_true", help=description)
        parser.addini(f"gridquake_{name}", description, type="bool")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "chaos(tests, agents, config, traits, faults, backup): a test that gridquake judges"
    )


def pytest_sessionstart(session: pytest.Session) -> None:
    if _may_be_in_use(config := session.config):
        from gridquake.pytest_plugin.settings import check_root
        from gridquake.pytest_plugin.summary import Summary

        check_root(config)
        config.pluginmanager.register(Summary(config), "gridquake-summary")


def pytest_itemcollected(item: pytest.Item) -> None:
    """Marks each test that uses gridquake's `cluster` fixture as `chaos`, before `-m` selects tests.

    Another project's `cluster` fixture is told apart because it does not ask for `gridquake_runtime`.
    """
    if "gridquake_runtime" in getattr(item, "fixturenames", ()) and not item.get_closest_marker("chaos"):
        item.add_marker("chaos")


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> _Reporting:
    report = yield
    if isinstance(collector, pytest.Session) and _may_be_in_use(collector.config):
        from gridquake.pytest_plugin.scenario_files import built_in_files

        report.result += built_in_files(collector)
    return report


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("gridquake_shard") or config.getini("gridquake_shard"):
        from gridquake.pytest_plugin.session import keep_our_share

        keep_our_share(config, items)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not is_yaml(file_path) or not _is_scenario(file_path, parent):
        return None
    from gridquake.pytest_plugin.scenario_files import ScenarioFile

    return ScenarioFile.from_parent(parent, path=file_path)


def _is_scenario(path: Path, parent: pytest.Collector) -> bool:
    # These files are collected whatever they contain, so that a mistake in such a file is reported.
    if _may_be_in_use(parent.config) and (_is_among_scenarios(path, parent.config) or parent.session.isinitpath(path)):
        return True
    # A scenario that `explore` has written into a run's folder is a test only after it is copied out.
    if not os.access(path, os.R_OK) or path.with_name("history.jsonl").exists():
        return False
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    return bool(re.search(r"^steps:", text, re.MULTILINE) and re.search(_OUR_STEP, text, re.MULTILINE))


def _is_among_scenarios(path: Path, config: pytest.Config) -> bool:
    """Returns whether `gridquake run` would find the file in one of the project's folders named `scenarios`."""
    from gridquake.suites.selection import is_found_from

    folders = (it for it in path.parents if it.name == "scenarios" and it not in config.rootpath.parents)
    return any(is_found_from(folder, path) for folder in folders)


def _may_be_in_use(config: pytest.Config) -> bool:
    named = (f"gridquake_{name}" for name in ("scheduler", "builtin"))
    return any(config.getoption(name) or config.getini(name) for name in named) or bool(settings_file(config))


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
    """A fresh cluster. When the test returns, every invariant judges the cluster's history."""
    from gridquake.pytest_plugin.python_tests import provide_cluster

    yield from provide_cluster(request.node, gridquake_runtime)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    item.config.stash[NEXT_ITEM] = nextitem


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Judges the run after the test. In the fixture, a violation would be a teardown error and not a failure."""
    try:
        yield
        # pytest saves the exception of a unittest method for later, and that exception would then replace the verdict.
        if RUN_IN_PROGRESS in item.stash and (kept := getattr(item, "_excinfo", None)):
            raise kept.pop(0).value
    except BaseException as error:
        _judge(item, error)
        raise
    _judge(item, None)


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    """Ends the session within the last test, so that a cluster that cannot be removed is an error even under xdist."""
    if not nextitem:
        _end_session(item.config)


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    """Ends the session after pytest's own hook, which tears down the fixtures of an interrupted test."""
    _end_session(session.config)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if not item.get_closest_marker("chaos"):
        return report
    if report.failed or report.sections:
        from gridquake.pytest_plugin.outcomes import mask_report

        mask_report(report)
    # This report belongs to a subtest, because a run is judged before the test's own call is reported.
    if report.when == "call" and RUN_IN_PROGRESS in item.stash:
        item.stash[SUBTEST_FAILED] = report.failed or item.stash.get(SUBTEST_FAILED, False)
        return report
    setattr(report, CHAOS_ATTRIBUTE, True)
    if RESULT in item.stash:
        setattr(report, RESULT_ATTRIBUTE, item.stash[RESULT])
        del item.stash[RESULT]
    return report


def _end_session(config: pytest.Config) -> None:
    """Raises HarnessError if a cluster could not be removed."""
    if HELD in config.stash:
        config.stash[HELD].close()


def _judge(item: pytest.Item, error: BaseException | None) -> None:
    if RUN_IN_PROGRESS in item.stash:
        from gridquake.pytest_plugin.python_tests import judge

        judge(item, error)
