"""Reads a project's `[tool.gridquake]`, which holds defaults for both the command line and pytest."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from gridquake.history.errors import InputError, unknown
from gridquake.settings.finding import MENTION, tables_in, text_of

_Count = Annotated[int, Meta(ge=1)]
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("scheduler", "runtime", "out", "site", "known"), str),
    **dict.fromkeys(("hosts", "jobs"), _Count),
    "seed": int,
    "builtin": bool,
    "invariants": list[str],
}


def read_settings(path: Path) -> dict[str, Any]:
    """Returns the settings, and loads the project's own invariants. Paths in the settings are relative to the file."""
    text = text_of(path)
    try:
        tables = tomllib.loads(text).get("tool", {})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from None
    table = tables.get("gridquake")
    if not isinstance(table, dict) or tables_in(text) != ["tool.gridquake"]:
        raise InputError(f"{path}: write the settings under [tool.gridquake], with exactly that spelling")
    settings = {key: _checked(key, value, _place_of(key, path, text)) for key, value in table.items()}
    settings |= {key: path.parent / settings[key] for key in settings.keys() & {"out", "site", "known"}}
    if "scheduler" in settings:
        settings["scheduler"] = scheduler_from(path.parent, settings["scheduler"])
    if files := settings.pop("invariants", None):
        from gridquake.invariants import own

        own.load(path.parent / file for file in files)
    return settings


def scheduler_from(folder: Path, name_or_path: str) -> str:
    """Returns a name or a path for the scheduler that is valid from any working folder."""
    is_ours = (folder / name_or_path / "scheduler.yaml").exists()
    return str(folder / name_or_path) if folder != Path.cwd() and (is_ours or "/" in name_or_path) else name_or_path


def _checked(key: str, value: object, place: str) -> Any:
    if key not in _TYPES:
        raise InputError(f"{place}: {unknown('setting', key, _TYPES)}")
    try:
        return msgspec.convert(value, _TYPES[key])
    except msgspec.ValidationError as error:
        raise InputError(f"{place}: {key}: {error}") from None


def _place_of(key: str, path: Path, text: str) -> str:
    table = MENTION.search(text)
    found = re.compile(rf"^.*\b{re.escape(key)}\W*=", re.MULTILINE).search(text, table.start() if table else 0)
    return f"{path}:{text.count(chr(10), 0, found.start()) + 1}" if found else str(path)
