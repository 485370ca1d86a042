"""Finds a project's `[tool.gridquake]`. Every pytest run on the machine loads this module, so it imports little."""

import os
import re
from pathlib import Path

# This matches every way to write the table in TOML. It also matches misspelt names, which are refused later.
MENTION = re.compile(r"""^[ \t]*(?:\[[ \t]*)?(?:tools?[ \t]*\.[ \t]*)?["']?grid.?q\w*["']?[ \t]*[]=.]""", re.M | re.I)


def find_settings(start: Path) -> Path | None:
    """Returns the nearest `pyproject.toml` that has the table. The search stops at the top of the repository."""
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        if os.access(path, os.R_OK) and MENTION.search(text := text_of(path)) and _has_the_table(text):
            return path
        if (folder / ".git").exists():
            break
    return None


def tables_in(text: str) -> list[str]:
    """Returns the names of gridquake's tables, including misspelt names."""
    import tomllib

    top = tomllib.loads(text)
    places = {"tool.": top.get("tool", {}), "tools.": top.get("tools", {}), "": top}
    names = ((place, name) for place, table in places.items() if isinstance(table, dict) for name in table)
    return [place + name for place, name in names if re.fullmatch(r"(?i)grid.?q\w*", name)]


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _has_the_table(text: str) -> bool:
    try:
        return bool(tables_in(text))
    except ValueError:
        # The code that reads the settings will report the mistake in the file.
        return True
