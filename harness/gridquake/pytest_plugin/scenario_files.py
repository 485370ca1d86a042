"""Collects scenario files. Each case of a scenario, in each runtime, is one test."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from gridquake.history.errors import InputError
from gridquake.planning.plan import check_scenario
from gridquake.planning.setup import Setup
from gridquake.pytest_plugin import outcomes, settings
from gridquake.pytest_plugin.lookahead import PLAN, supply_at
from gridquake.pytest_plugin.session import progress
from gridquake.report.ending import keeping_the_interrupted
from gridquake.runner.reruns import run_to_a_verdict
from gridquake.runner.stamps import unsupported
from gridquake.scenario.catalogue import scenario_files
from gridquake.suites.selection import Work, refuse_namesakes, select, select_file

_FILES = pytest.StashKey[dict[str, Path | None]]()


class _Scenarios(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            setups = [settings.setup_for(self.config, runtime) for runtime in settings.runtimes(self.config)]
            for setup in setups:
                refuse_namesakes(works := self._works(setup), self.config.stash.setdefault(_FILES, {}))
                for work in works:
                    scenario = work.scenario
                    name = f"{scenario.label}[{setup.runtime}]" if len(setups) > 1 else scenario.label
                    item = ScenarioItem.from_parent(self, name=name, work=work)
                    item.add_marker("chaos")
                    item.stash[PLAN] = plan = check_scenario(setup, scenario)
                    if plan.lacking:
                        item.add_marker(pytest.mark.skip(reason=f"unsupported: {plan.lacking[0]}"))
                        outcomes.stash(item, unsupported(plan, scenario))
                    yield item
        except InputError as error:
            raise self.CollectError(str(error)) from None

    @abstractmethod
    def _works(self, setup: Setup) -> list[Work]: ...


class ScenarioFile(_Scenarios, pytest.File):
    def _works(self, setup: Setup) -> list[Work]:
        return select_file(self.path, setup)


class _BuiltIn(_Scenarios):
    """Collects a built-in scenario.

    This is not a pytest.File, because `--lf` skips files outside the project's root.
    """

    def _works(self, setup: Setup) -> list[Work]:
        return select(self.path.stem, setup)


def built_in_files(session: pytest.Session) -> list[pytest.Collector]:
    config = session.config
    try:
        is_wanted = settings.setting(config, "builtin")
        if is_wanted:
            settings.setup_for(config, settings.runtimes(config)[0])
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    if not is_wanted or settings.passes_over_builtin(config):
        return []
    files = scenario_files().values()
    return [_BuiltIn.from_parent(session, name=it.name, path=it, nodeid=f"built-in/{it.name}") for it in files]


class ScenarioItem(pytest.Item):
    def __init__(self, *, work: Work, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._work = work

    def runtest(self) -> None:
        outcomes.require(self._work.setup.runtime_type)
        work = self._work
        try:
            with keeping_the_interrupted(partial(outcomes.record, self)):
                result = run_to_a_verdict(work.setup, work.scenario, progress(self.config), supply=supply_at(self))
        except InputError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        work.stamp(result)
        outcomes.conclude(self, result)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
