"""Finds an adapter by the name in `scheduler.yaml`. Two are built in, and installed packages may offer more."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from gridquake.history.errors import InputError, unknown
from gridquake.schedulers.command_line import CommandLineScheduler
from gridquake.schedulers.protocol import Scheduler
from gridquake.schedulers.reference.adapter import ReferenceScheduler

ENTRY_POINT_GROUP = "gridquake.schedulers"
_OURS: dict[str, type[Scheduler]] = {"command-line": CommandLineScheduler, "reference": ReferenceScheduler}


def adapter_named(name: str) -> type[Scheduler]:
    if name in _OURS:
        return _OURS[name]
    if name not in _installed():
        raise InputError(unknown("adapter", name, [*_OURS, *_installed()]))
    try:
        adapter = _installed()[name].load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"the adapter {name} is installed, but cannot be loaded: {error}") from None
    if not (isinstance(adapter, type) and issubclass(adapter, Scheduler)):
        raise InputError(f"the entry point {name} is no subclass of gridquake.schedulers.protocol.Scheduler")
    return adapter


def installed_folders() -> dict[str, Path]:
    """Returns the folders that installed adapters bring, so that each can be used by its name."""
    folders = {}
    for name in _installed():
        try:
            folder = adapter_named(name).folder
        except InputError:
            # One broken package must not stop other schedulers' runs. Naming it as an adapter gives the cause.
            continue
        if folder:
            folders[name] = folder
    return folders


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}
