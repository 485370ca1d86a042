"""The listings of `gridquake list`. Every entry has a name and a description."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

from gridquake.history.errors import InputError
from gridquake.invariants import INVARIANTS
from gridquake.planning.plan import check_scenario
from gridquake.planning.setup import Setup, choose
from gridquake.report.files import as_json
from gridquake.report.text import printable
from gridquake.scenario import catalogue
from gridquake.scenario.faults import built_in_faults
from gridquake.scenario.model import load_scenarios
from gridquake.schedulers.folder import load_folder, named_folders
from gridquake.schedulers.reference import DEFECTS
from gridquake.suites.selection import select
from gridquake.suites.sweeps import SWEEPS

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
    if not options.scheduler:
        print(as_json(entries) if options.json else printable(_table(entries)))
        return 0
    if options.kind != "scenarios":
        raise InputError("--scheduler is only for `list scenarios`")
    setup = choose(options.scheduler, options.runtime, site_file=options.site, hosts=options.hosts)
    entries = [entry | _support(entry["name"], setup) for entry in entries]
    print(as_json(entries) if options.json else printable(_by_support(entries, setup)))
    return 0


def _support(name: str, setup: Setup) -> Entry:
    """Returns whether any of the scenario's cases can run, and what each of the other cases lacks."""
    scenarios = [work.scenario for work in select(name, setup)]
    lacks = {it.label: [*dict.fromkeys(check_scenario(setup, it).lacking)] for it in scenarios}
    return {"supported": not all(lacks.values()), "lacking": {case: its for case, its in lacks.items() if its}}


def _by_support(entries: list[Entry], setup: Setup) -> Iterator[str]:
    can, cannot = ([entry for entry in entries if entry["supported"] is which] for which in (True, False))
    yield f"{setup.scheduler} in {setup.runtime} can run {len(can)} of the {len(entries)} built-in scenarios."
    for entry, line in zip(can, _table(can), strict=True):
        yield f"  {line}"
        yield from (f"    but not {case}: {'; '.join(its)}" for case, its in entry["lacking"].items())
    if cannot:
        yield from ("", "It cannot run these:")
    for entry in cannot:
        yield f"  {entry['name']}"
        yield from dict.fromkeys(f"    {reason}" for its in entry["lacking"].values() for reason in its)


def _table(entries: list[Entry]) -> list[str]:
    width = max((len(entry["name"]) for entry in entries), default=0)
    return [f"{entry['name']:<{width}}  {entry['description']}" for entry in entries]
