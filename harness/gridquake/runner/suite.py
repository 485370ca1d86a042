"""From the names that a user gives to the scenarios and cases that they stand for."""

import os
import re
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gridquake.history.errors import InputError, looking_at, unknown
from gridquake.invariants import FILES_VARIABLE
from gridquake.runner.setup import Setup
from gridquake.runner.sweeps import SWEEPS, sweep_scenarios
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.faults import find_fault, parts_of
from gridquake.scenario.model import Scenario, SweepFile, load_scenarios, scenarios_in
from gridquake.scenario.steps import Inject, flattened
from gridquake.scenario.versions import read_versioned
from gridquake.scenario.yaml_file import decode


class Work(NamedTuple):
    setup: Setup
    scenario: Scenario
    # What to give `gridquake run` for this alone.
    source: str

    @property
    def replay(self) -> str:
        return self.setup.replay(["gridquake", "run", self.source])

    @property
    def inputs(self) -> str:
        """Changes with the choices, the steps, the faults, the scheduler's files, invariants and accepted findings."""
        setup, scenario = self.setup, self.scenario
        injected = [step for step in flattened(scenario.steps) if isinstance(step, Inject)]
        faults = [parts_of(find_fault(step, "name", step.name)) for step in injected]
        everything = self.replay, scenario.case, scenario.needs, scenario.steps, faults, setup.folder, setup.known
        own = [Path(file).read_bytes() for file in os.environ.get(FILES_VARIABLE, "").splitlines()]
        return sha256(repr((everything, own)).encode()).hexdigest()[:16]


def select(given: str, setup: Setup, *, whole: bool = False) -> list[Work]:
    """Takes a built-in name, one case's label, a file, or a folder of files."""
    name, case = re.fullmatch(r"(.*?)(\[.*\])?", given, re.DOTALL).groups()  # type: ignore[union-attr]
    if name in SWEEPS:
        scenarios = sweep_scenarios(name, setup, whole=whole or bool(case) or not setup.runtime_type.is_real)
    elif name in scenario_files():
        scenarios = built_in_scenarios(name)
    else:
        with looking_at(given):
            paths = _files(given)
        if works := [work for path in paths for work in select_file(path, setup, whole=whole)]:
            return works
        raise InputError(f"{given}: holds faults, and no scenario; name a fault in a scenario's `fault` step")
    labelled = {scenario.label: Work(setup, scenario, scenario.label) for scenario in scenarios}
    if case and given not in labelled:
        raise InputError(unknown("case", given, list(labelled)))
    return [labelled[given]] if case else list(labelled.values())


def select_file(path: Path, setup: Setup, *, whole: bool = False) -> list[Work]:
    keys = (root := read_versioned(path)).entries().keys()
    # A fault's file belongs beside the scenarios that name it.
    if keys & {"primitive", "parts"} and "steps" not in keys:
        return []
    if "sweep" not in keys:
        return [Work(setup, scenario, str(path)) for scenario in scenarios_in(root, path)]
    file = decode(root, SweepFile)
    if file.sweep not in SWEEPS:
        file.fail("sweep", unknown("sweep", file.sweep, SWEEPS))
    return select(file.sweep, setup, whole=whole or file.whole)


@cache
def built_in_scenarios(name: str) -> list[Scenario]:
    return load_scenarios(scenario_files()[name])


def _files(given: str) -> list[Path]:
    path = Path(given)
    if path.is_dir():
        if files := sorted([*path.glob("*.yaml"), *path.glob("*.yml")]):
            return files
        raise InputError(f"{path}: no .yaml files in this folder")
    if path.exists() or path.suffix or len(path.parts) > 1:
        return [path]
    for file in filter(Path.exists, (Path(folder, f"{given}.yaml") for folder in (".", "scenarios"))):
        raise InputError(f"no built-in scenario is called {given!r}; for your own, give its file: {file}")
    raise InputError(unknown("scenario", given, [*scenario_files(), *SWEEPS]))
