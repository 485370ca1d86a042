"""Finds a project's `[tool.gridquake]`. Every pytest run on the machine asks, so this imports next to nothing."""

import os
import re
from pathlib import Path

# However TOML lets it be written, and with slips in its name, which are then refused.
MENTION = re.compile(r"""^[ \t]*(?:\[[ \t]*)?(?:tools?[ \t]*\.[ \t]*)?["']?grid.?q\w*["']?[ \t]*[]=.]""", re.M | re.I)


def find_settings(start: Path) -> Path | None:
    """The nearest file that has the table, no further up than the repository's top."""
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        if os.access(path, os.R_OK) and MENTION.search(text := text_of(path)) and _has_the_table(text):
            return path
        if (folder / ".git").exists():
            break
    return None


def tables_in(text: str) -> list[str]:
    """Those that are ours, or are meant to be."""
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
        # Whoever reads it will say what is wrong.
        return True
