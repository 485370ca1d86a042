"""Each case of a scenario file, in each runtime, is one test."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from gridquake.history.errors import InputError
from gridquake.pytest_plugin import outcomes, settings
from gridquake.runner.run import check_scenario, run_scenario
from gridquake.runner.suite import Work, select_file


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            setups = [settings.setup_for(self.config, runtime) for runtime in settings.runtimes(self.config)]
            for setup in setups:
                for work in select_file(self.path, setup):
                    scenario = work.scenario
                    name = f"{scenario.label}[{setup.runtime}]" if len(setups) > 1 else scenario.label
                    item = ScenarioItem.from_parent(self, name=name, work=work)
                    item.add_marker("chaos")
                    if lacking := check_scenario(setup, scenario).lacking:
                        item.add_marker(pytest.mark.skip(reason=f"unsupported: {lacking[0]}"))
                    yield item
        except InputError as error:
            raise self.CollectError(str(error)) from None


class ScenarioItem(pytest.Item):
    def __init__(self, *, work: Work, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._work = work

    def runtest(self) -> None:
        outcomes.require(self._work.setup.runtime_type)
        result = run_scenario(self._work.setup, self._work.scenario, outcomes.progress(self.config))
        result.replay = self._work.replay
        outcomes.conclude(self, result)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
