"""Finds a project's `[tool.gridquake]`. Every pytest run on the machine asks, so this imports next to nothing."""

import os
import re
from pathlib import Path

MENTION = re.compile(r"^[^#\n]*\btool\.gridquake\b", re.MULTILINE)


def find_settings(start: Path) -> Path | None:
    """The nearest file that has the table, no further up than the repository's top."""
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        if os.access(path, os.R_OK) and MENTION.search(text_of(path)):
            return path
        if (folder / ".git").exists():
            break
    return None


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")
