"""Sets up the `cluster` fixture, and judges the test that used the fixture."""

import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from unittest import SkipTest

import pytest

from gridquake.api.cluster import Cluster
from gridquake.history.errors import InputError
from gridquake.pytest_plugin import outcomes, settings
from gridquake.pytest_plugin.lookahead import needs_of, supply_at
from gridquake.pytest_plugin.session import progress
from gridquake.pytest_plugin.state import RUN_IN_PROGRESS, SUBTEST_FAILED
from gridquake.report import terminal
from gridquake.report.ending import keeping_the_interrupted
from gridquake.runner.errors import Abandoned, Unsupported
from gridquake.runner.run import Run
from gridquake.scenario.model import Scenario
from gridquake.suites.selection import digest
from gridquake.verdicts.result import Result

_SKIPS_AND_XFAILS = pytest.skip.Exception, pytest.xfail.Exception, SkipTest


def provide_cluster(item: pytest.Item, runtime: str | None) -> Iterator[Cluster]:
    try:
        setup, scenario = settings.setup_for(item.config, runtime), Scenario(item.nodeid, needs_of(item))
        run = Run(setup, scenario, progress(item.config), supply=supply_at(item))
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    if run.plan.lacking:
        outcomes.conclude(item, run.conclude())
    outcomes.require(run.plan.setup.runtime_type)
    item.stash[RUN_IN_PROGRESS] = run
    yield Cluster(run)
    # Another fixture failed, so the test was never called.
    if RUN_IN_PROGRESS in item.stash and run.has_started:
        run.end("abandoned", "the test was not called")
        outcomes.record(item, result := _conclude(item, run))
        # The other fixture may have skipped the test, and a skip must not hide a violation.
        if any(not violation.accepted for violation in result.violations):
            pytest.fail(terminal.describe(result), pytrace=False)


def judge(item: pytest.Item, error: BaseException | None) -> None:
    """Judges the run and raises the outcome, unless the test has passed or has raised its own exception."""
    run = item.stash[RUN_IN_PROGRESS]
    ours = error is None or isinstance(error, Abandoned | Unsupported)
    if isinstance(error, KeyboardInterrupt):
        del item.stash[RUN_IN_PROGRESS]
        with keeping_the_interrupted(partial(outcomes.record, item)):
            run.give_up(error)
    if item.stash.get(SUBTEST_FAILED, False):
        run.end("abandoned", "a subtest failed")
    elif isinstance(error, _SKIPS_AND_XFAILS):
        run.plan.lacking.append(f"the test gave up: {error}".removesuffix(": "))
    elif not ours:
        run.end("abandoned", f"the test raised {type(error).__name__}")
    result = _conclude(item, run)
    # Neither a skip nor an expected failure may hide a violation.
    may_be_excused = isinstance(error, _SKIPS_AND_XFAILS) or item.get_closest_marker("xfail")
    if ours or (may_be_excused and result.violations):
        outcomes.conclude(item, result)
    else:
        outcomes.record(item, result)
        item.add_report_section("call", "gridquake", terminal.describe(result))


def _conclude(item: pytest.Item, run: Run) -> Result:
    del item.stash[RUN_IN_PROGRESS]
    with keeping_the_interrupted(partial(outcomes.record, item)):
        result = run.conclude()
    # The replay command names only one runtime, so the runtime is removed from the test's id.
    test, _, parameters = item.nodeid.partition("[")
    if len(settings.runtimes(item.config)) > 1:
        parameters = re.sub(rf"^{result.runtime}(-|\]$)", "", parameters)
    test = f"{test}[{parameters}" if parameters else test
    result.replay = run.plan.setup.replay(["pytest", test], prefix="--gridquake-")
    with suppress(OSError, TypeError):
        result.script = digest(inspect.getsource(getattr(item, "function", item)))  # type: ignore[arg-type]
    return result
