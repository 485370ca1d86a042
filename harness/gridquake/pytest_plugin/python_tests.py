"""The life of the `cluster` fixture."""

import re
from collections.abc import Iterator

import pytest

from gridquake.history.errors import InputError
from gridquake.pytest_plugin import outcomes, settings
from gridquake.pytest_plugin.hooks import RUN_IN_PROGRESS
from gridquake.report import files, terminal
from gridquake.runner.cluster import Cluster
from gridquake.runner.errors import Abandoned, Unsupported
from gridquake.runner.run import Run
from gridquake.runner.verdict import Result
from gridquake.scenario.model import Needs, Scenario
from gridquake.scenario.yaml_file import decode, node_of


def provide_cluster(item: pytest.Item, runtime: str | None) -> Iterator[Cluster]:
    mark = item.get_closest_marker("chaos")
    try:
        if mark and mark.args:
            raise InputError("the chaos mark takes only keywords, as in chaos(tests='honest-ack')")
        needs = decode(node_of(mark.kwargs if mark else {}), Needs)
        run = Run(
            settings.setup_for(item.config, runtime),
            Scenario(item.name, needs),
            outcomes.progress(item.config),
        )
    except InputError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    if run.plan.lacking:
        pytest.skip(f"unsupported: {run.plan.lacking[0]}")
    outcomes.require(run.plan.setup.runtime_type)
    item.stash[RUN_IN_PROGRESS] = run
    yield Cluster(run)
    # Another fixture failed, so the test was never called.
    if RUN_IN_PROGRESS in item.stash:
        run.end("abandoned", "the test was not called")
        files.save(_conclude(item, run))


def judge(item: pytest.Item, error: BaseException | None) -> None:
    """Raises the test's outcome, unless the test has passed or has raised one of its own."""
    run = item.stash[RUN_IN_PROGRESS]
    assert isinstance(run, Run)
    ours = error is None or isinstance(error, Abandoned | Unsupported)
    if isinstance(error, KeyboardInterrupt):
        run.end("error", "the run was interrupted")
    elif not ours:
        run.end("abandoned", f"the test raised {type(error).__name__}")
    result = _conclude(item, run)
    # Skipping must not hide a violation.
    if ours or (isinstance(error, pytest.skip.Exception) and result.violations):
        outcomes.conclude(item, result)
    else:
        files.save(result)
        item.add_report_section("call", "gridquake", terminal.describe(result))


def _conclude(item: pytest.Item, run: Run) -> Result:
    del item.stash[RUN_IN_PROGRESS]
    result = run.conclude()
    # The replay names one runtime, and then no runtime is part of the test's id.
    test, _, parameters = item.nodeid.partition("[")
    if len(settings.runtimes(item.config)) > 1:
        parameters = re.sub(rf"^{result.runtime}(-|\]$)", "", parameters)
    test = f"{test}[{parameters}" if parameters else test
    result.replay = run.plan.setup.replay(["pytest", test], prefix="--gridquake-")
    return result
