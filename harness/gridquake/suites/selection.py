"""Finds the scenarios and cases for the names that a user gives."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gridquake import __version__
from gridquake.folder_walk import files_below
from gridquake.history.errors import InputError, closest, looking_at, unknown
from gridquake.invariants import FILES_VARIABLE
from gridquake.planning.setup import Setup
from gridquake.runner.run_folder import HISTORY_FILE
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.faults import find_fault, parts_of
from gridquake.scenario.file_names import as_utf8, is_yaml
from gridquake.scenario.findings import KnownFinding
from gridquake.scenario.model import Scenario, SweepFile, label, load_scenarios, scenarios_in
from gridquake.scenario.steps import Inject, flattened
from gridquake.scenario.versions import read_versioned
from gridquake.scenario.yaml_file import decode
from gridquake.schedulers.folder import SCHEDULER_FILE
from gridquake.suites.sweeps import SWEEPS, sweep_scenarios
from gridquake.verdicts.result import Result


class Work(NamedTuple):
    setup: Setup
    scenario: Scenario
    # The argument that makes `gridquake run` run only this case.
    source: str
    # A built-in scenario has no file here.
    file: Path | None = None

    @property
    def replay(self) -> str:
        return self.setup.replay(["gridquake", "run", self.source])

    @property
    def script(self) -> str:
        """A digest of the steps, their faults, and what the scenario needs from the cluster.

        `compare` matches it with the digests of older releases, so give a key that you add to a step `repr=False`. The
        key still counts where a file uses it, because `needs` holds the steps as they were written.
        """
        scenario = self.scenario
        injected = [step for step in flattened(scenario.steps) if isinstance(step, Inject)]
        faults = [parts_of(find_fault(step, "name", step.name)) for step in injected]
        return digest(scenario.needs, scenario.steps, faults)

    @property
    def inputs(self) -> str:
        return self._inputs_with(self.script)

    def _inputs_with(self, script: str) -> str:
        """Returns a digest of everything that a result depends on.

        The digest covers the script, the choices, the scheduler's files, the user's invariants, the accepted findings
        and gridquake's version.
        """
        setup, test = self.setup, (self.scenario.label, script)
        own = [Path(file).read_bytes() for file in os.environ.get(FILES_VARIABLE, "").splitlines()]
        return digest(test, setup.replay([]), setup.folder, setup.site, setup.known, own, __version__)

    def stamp(self, result: Result) -> None:
        script = self.script
        result.replay, result.script, result.inputs = self.replay, script, self._inputs_with(script)


def digest(*things: object) -> str:
    return sha256(ascii(things).encode()).hexdigest()[:16]


def refuse_namesakes(works: Iterable[Work], files: dict[str, Path | None]) -> None:
    """Raises InputError if two scenarios have the same name. `files` holds the scenarios that were seen so far.

    Reports, comparisons and accepted findings know a scenario only by its name.
    """
    for work in works:
        if (other := files.setdefault(work.scenario.name, work.file)) != work.file:
            both = " and ".join(str(it or "a built-in one") for it in (other, work.file))
            raise InputError(f"two scenarios are called {work.scenario.name}: {both}; rename one of them")


def misspelt(known: Iterable[KnownFinding], results: Sequence[Result]) -> Iterator[str]:
    """Yields a warning for each accepted finding whose scenario name is unknown, but is very like a known name.

    Any other unknown name may belong to a user's scenario that this command has not run.
    """
    names = {*scenario_files(), *SWEEPS, *(it for run in results for it in (run.name, run.name.split("::", 1)[-1]))}
    for finding in known:
        name, bracket, _ = finding.scenario.partition("[")
        if bracket and name in scenario_files():
            cases = built_in_scenarios(name)
            is_known, like = any(finding.is_about(name, it.case) for it in cases), [it.label for it in cases]
            meant = closest(finding.scenario, like, likeness=0)
        else:
            is_known = any(replace(finding, scenario=name).is_about(it.partition("[")[0], {}) for it in names)
            meant = closest(name, sorted(names), likeness=0.8)
        if meant and not is_known:
            said = f"no built-in scenario, and no scenario that was run, is called {finding.scenario!r}"
            yield finding.at("scenario", f"{said}; did you mean {meant!r}?")


def select(given: str, setup: Setup, *, whole: bool = False) -> list[Work]:
    """Returns the work for a built-in name, a file or a folder. `NAME[CASE]` and `FILE[CASE]` select one case."""
    name, case = _without_case(given)
    if name in SWEEPS:
        scenarios = sweep_scenarios(name, setup, whole=whole or bool(case) or not setup.runtime_type.is_real)
        works = [Work(setup, it, it.label) for it in scenarios]
    elif name in scenario_files():
        works = [Work(setup, it, it.label) for it in built_in_scenarios(name)]
    else:
        with looking_at(name):
            paths = _files(name)
        works = [work for path in paths for work in select_file(path, setup, whole=whole or bool(case))]
        if not works:
            raise InputError(f"{given}: holds faults, and no scenario; name a fault in a scenario's `fault` step")
    if not case:
        return works
    by_case = {label(name, work.scenario.case): work for work in works}
    if given not in by_case:
        raise InputError(unknown("case", given, by_case))
    return [by_case[given]]


def _without_case(given: str) -> tuple[str, str]:
    """Splits `drain.yaml[a,b]` at its case. Both a path and a case may hold brackets of their own."""
    if given.endswith("]") and not os.path.exists(given):  # noqa: PTH110
        for at in (at for at, sign in enumerate(given) if sign == "["):
            name = given[:at]
            if name in SWEEPS or name in scenario_files() or os.path.isfile(name):  # noqa: PTH113
                return name, given[at:]
    return given, ""


def select_file(path: Path, setup: Setup, *, whole: bool = False) -> list[Work]:
    if path.stem != as_utf8(path.stem):
        raise InputError(
            f"{path}: a scenario takes its name from its file, and this name is not UTF-8; rename the file"
        )
    keys = (root := read_versioned(path)).entries().keys()
    # A fault's file is skipped, because such a file may lie beside the scenarios that use the fault.
    if keys & {"primitive", "parts"} and "steps" not in keys:
        return []
    if "sweep" not in keys:
        scenarios = scenarios_in(root, path)
        return [Work(setup, it, label(str(path), it.case), None if it.built_in else path.resolve()) for it in scenarios]
    file = decode(root, SweepFile)
    if file.sweep not in SWEEPS:
        file.fail("sweep", unknown("sweep", file.sweep, SWEEPS))
    return select(file.sweep, setup, whole=whole or file.whole)


def is_found_from(folder: Path, file: Path) -> bool:
    """Returns whether a search for scenarios in the folder reaches this file."""
    return all(_is_searched(folder / inner) for inner in file.relative_to(folder).parents[:-1])


def _is_searched(inner: Path) -> bool:
    """Returns whether to search a subfolder. Hidden folders, schedulers' folders and runs' folders are skipped."""
    return not (inner.name.startswith(".") or any((inner / it).exists() for it in (SCHEDULER_FILE, HISTORY_FILE)))


@cache
def built_in_scenarios(name: str) -> list[Scenario]:
    return load_scenarios(scenario_files()[name])


def _files(given: str) -> list[Path]:
    path = Path(given)
    if path.is_dir():
        if files := files_below(path, _entries_to_search):
            return files
        raise InputError(f"{path}: no .yaml files in this folder")
    if path.exists() or path.suffix or len(path.parts) > 1:
        return [path]
    for file in filter(Path.exists, (Path(folder, f"{given}.yaml") for folder in (".", "scenarios"))):
        raise InputError(f"no built-in scenario is called {given!r}; for your own scenario, give its file: {file}")
    raise InputError(unknown("scenario", given, [*scenario_files(), *SWEEPS]))


def _entries_to_search(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if (_is_searched(path) if path.is_dir() else is_yaml(path))]
