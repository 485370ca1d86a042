"""From the names that a user gives to the scenarios and cases that they stand for."""

import os
import re
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gridquake import __version__
from gridquake.history.errors import InputError, looking_at, unknown
from gridquake.invariants import FILES_VARIABLE
from gridquake.runner.run import HISTORY_FILE
from gridquake.runner.setup import Setup
from gridquake.runner.sweeps import SWEEPS, sweep_scenarios
from gridquake.runner.verdict import Result
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.faults import find_fault, parts_of
from gridquake.scenario.model import Scenario, SweepFile, load_scenarios, scenarios_in
from gridquake.scenario.steps import Inject, flattened
from gridquake.scenario.versions import read_versioned
from gridquake.scenario.yaml_file import decode
from gridquake.schedulers.folder import SCHEDULER_FILE


class Work(NamedTuple):
    setup: Setup
    scenario: Scenario
    # What to give `gridquake run` for this alone.
    source: str
    # With none, it is built in.
    file: Path | None = None

    @property
    def replay(self) -> str:
        return self.setup.replay(["gridquake", "run", self.source])

    @property
    def script(self) -> str:
        """Changes with the steps, their faults and what they ask of the cluster."""
        scenario = self.scenario
        injected = [step for step in flattened(scenario.steps) if isinstance(step, Inject)]
        faults = [parts_of(find_fault(step, "name", step.name)) for step in injected]
        return digest(scenario.needs, scenario.steps, faults)

    @property
    def inputs(self) -> str:
        return self._inputs_with(self.script)

    def _inputs_with(self, script: str) -> str:
        """Changes with that, and the choices, the scheduler's files, invariants, accepted findings and our version."""
        setup, test = self.setup, (self.scenario.label, script)
        own = [Path(file).read_bytes() for file in os.environ.get(FILES_VARIABLE, "").splitlines()]
        return digest(test, setup.replay([]), setup.folder, setup.site, setup.known, own, __version__)

    def stamp(self, result: Result) -> None:
        script = self.script
        result.replay, result.script, result.inputs = self.replay, script, self._inputs_with(script)


def digest(*things: object) -> str:
    return sha256(ascii(things).encode()).hexdigest()[:16]


def refuse_namesakes(works: Iterable[Work], files: dict[str, Path | None]) -> None:
    """Reports, comparisons and accepted findings know a scenario only by its name. `files` has those seen so far."""
    for work in works:
        if (other := files.setdefault(work.scenario.name, work.file)) != work.file:
            both = " and ".join(str(it or "a built-in one") for it in (other, work.file))
            raise InputError(f"two scenarios are called {work.scenario.name}: {both}; rename one")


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
        return [Work(setup, it, str(path), None if it.built_in else path.resolve()) for it in scenarios_in(root, path)]
    file = decode(root, SweepFile)
    if file.sweep not in SWEEPS:
        file.fail("sweep", unknown("sweep", file.sweep, SWEEPS))
    return select(file.sweep, setup, whole=whole or file.whole)


def holds_other_files(folder: Path) -> bool:
    """Whether its YAML files are a scheduler's, or a run's findings."""
    return any((folder / name).exists() for name in (SCHEDULER_FILE, HISTORY_FILE))


@cache
def built_in_scenarios(name: str) -> list[Scenario]:
    return load_scenarios(scenario_files()[name])


def _files(given: str) -> list[Path]:
    path = Path(given)
    if path.is_dir():
        if files := _files_below(path, set()):
            return files
        raise InputError(f"{path}: no .yaml files in this folder")
    if path.exists() or path.suffix or len(path.parts) > 1:
        return [path]
    for file in filter(Path.exists, (Path(folder, f"{given}.yaml") for folder in (".", "scenarios"))):
        raise InputError(f"no built-in scenario is called {given!r}; for your own, give its file: {file}")
    raise InputError(unknown("scenario", given, [*scenario_files(), *SWEEPS]))


def _files_below(folder: Path, seen: set[Path]) -> list[Path]:
    seen.add(folder.resolve())
    inner = (it for it in sorted(folder.glob("[!.]*")) if it.is_dir() and it.resolve() not in seen)
    deeper = (file for it in inner if not holds_other_files(it) for file in _files_below(it, seen))
    return [*sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")]), *deeper]
