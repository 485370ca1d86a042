"""What `gridquake list` knows. Every entry has a name and a description."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from gridquake.invariants import INVARIANTS
from gridquake.report.files import as_json
from gridquake.report.text import printable
from gridquake.runner.sweeps import SWEEPS
from gridquake.scenario import catalogue
from gridquake.scenario.faults import built_in_faults
from gridquake.scenario.model import load_scenarios
from gridquake.schedulers.folder import load_folder, named_folders
from gridquake.schedulers.reference import DEFECTS

Entry = dict[str, Any]


def _entry(name: str, description: str, **more: object) -> Entry:
    return {"name": name, "description": description, **more}


def _scenarios() -> list[Entry]:
    needs = {name: load_scenarios(path)[0].needs for name, path in catalogue.scenario_files().items()}
    written = [_entry(name, its.description, tests=its.tests, sweep=False) for name, its in needs.items()]
    return written + [_entry(name, its.description, tests=its.tests, sweep=True) for name, its in SWEEPS.items()]


def _defects() -> list[Entry]:
    return [
        _entry(
            name,
            its.description,
            scenario=its.scenario,
            invariant=its.invariants[0],
            invariants=its.invariants,
            report=its.report,
        )
        for name, its in DEFECTS.items()
    ]


LISTINGS: dict[str, Callable[[], list[Entry]]] = {
    "scenarios": _scenarios,
    "defects": _defects,
    "faults": lambda: [_entry(name, fault.description) for name, fault in built_in_faults().items()],
    "payloads": lambda: [_entry(name, payload.description) for name, payload in catalogue.payloads().items()],
    "invariants": lambda: [_entry(name, its.promise, limits=its.limits) for name, its in INVARIANTS.items()],
    "schedulers": lambda: [_entry(name, load_folder(name).file.description) for name in named_folders()],
}


def list_(options: Namespace) -> int:
    entries = LISTINGS[options.kind]()
    width = max(len(entry["name"]) for entry in entries)
    lines = (f"{entry['name']:<{width}}  {entry['description']}" for entry in entries)
    print(as_json(entries) if options.json else printable(lines))
    return 0
