"""Reads a scheduler's config with the files that it includes. It runs no command, and contacts no host."""

import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from gridquake.history.errors import InputError, looking_at

Say = Callable[[str], None]

_LARGEST = 64 * 2**20
_MAIN_FILES = "slurm.conf", "condor_config", "config.yml"
# Editors and package managers leave these in a folder of configs, and HTCondor skips them.
_LEFT_OVER = re.compile(r"[.#].*|.*(?:~|\.rpmsave|\.rpmnew|\.dpkg-\w+|\.swp)")


def text_of(path: Path) -> str:
    with looking_at(path), path.open("rb") as file:
        data = file.read(_LARGEST + 1)
    if len(data) > _LARGEST or b"\0" in data:
        raise InputError(f"{path}: this is not a config, because it is not text or is far too large")
    return data.decode("utf-8-sig", errors="replace")


def files_named_by(path: Path) -> list[Path]:
    """Returns a folder's main config, which includes the others. If it has none, returns all its files."""
    with looking_at(path):
        main = [path / name for name in _MAIN_FILES if (path / name).is_file()]
        return main or _files_in(path) if path.is_dir() else [path]


def _files_in(folder: Path) -> list[Path]:
    return sorted(it for it in folder.iterdir() if it.is_file() and not _LEFT_OVER.fullmatch(it.name))


def lines_of(text: str) -> Iterator[str]:
    """Yields the lines without comment lines. A line that ends in a backslash is joined to the next."""
    text = re.sub(r"(?m)^[ \t]*#.*\n?", "", text)
    return filter(None, map(str.strip, re.sub(r"\\[ \t]*\r?\n", " ", text).splitlines()))


def included(name: str, by: Path) -> list[Path] | None:
    """Returns the files that a config means by the name of a file or a folder. Returns None if there is no such name.

    A config may have been copied from another machine, so a name is also looked for beside the config.
    """
    named = Path(name)
    beside = [by.parent.joinpath(*named.parts[first:]) for first in range(1, len(named.parts))]
    for path in [by.parent / named, *(beside if name.startswith(("/", "$")) else ())]:
        with looking_at(path):
            if path.is_dir():
                return _files_in(path)
            if found := _matching(path):
                return found
    return None


def _matching(path: Path) -> list[Path]:
    if "*" in path.name and path.parent.is_dir():
        return [it for it in _files_in(path.parent) if fnmatchcase(it.name, path.name)]
    return [path] if path.is_file() else []


def not_read(name: str, by: Path, why: str = "it was not found") -> str:
    return f"{by}: {name!r:.200} is not read, because {why}; if it sets a limit, give that limit with --promise"
