"""Fills in each option that was not given, from the project's settings or else from gridquake's defaults."""

from argparse import Namespace
from pathlib import Path

from gridquake.cli.console import progress
from gridquake.history.errors import InputError
from gridquake.settings.finding import find_settings
from gridquake.settings.reading import read_settings

_DEFAULTS = {"scheduler": "reference", "out": Path("gridquake-out"), "seed": 0}
_USE_NO_SETTINGS = ("init", "completion", "shell", "clean")


def fill_in_defaults(options: Namespace) -> None:
    given = vars(options)
    # `selftest` ignores the project's settings, because the command tests gridquake itself.
    if options.command == "selftest":
        options.seed = options.seed or 0
        return
    # A listing is about a scheduler only if the user names the scheduler.
    if options.command == "list" and not options.scheduler:
        if options.runtime or options.site or options.hosts:
            raise InputError("name the scheduler too, with --scheduler")
        given = {}
    if options.command not in _USE_NO_SETTINGS and (path := find_settings(Path.cwd())):
        settings = read_settings(path)
        if "," in settings.get("runtime", ""):
            settings["runtime"] = settings["runtime"].split(",")[0].strip()
        is_on_a_site = (given.get("runtime") or settings.get("runtime")) == "attach"
        unfit = {"hosts", "jobs"} if is_on_a_site else {"site"}
        taken = {key: value for key, value in settings.items() if given.get(key, "") is None and key not in unfit}
        given |= taken
        if taken:
            progress(f"from {path}: {', '.join(f'{key} = {value}' for key, value in taken.items())}")
    given |= {key: value for key, value in _DEFAULTS.items() if given.get(key, "") is None}
