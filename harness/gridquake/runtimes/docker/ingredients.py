"""Finds what goes into an image: the images that its Dockerfile names, and the files of its build context."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from docker.utils.fnmatch import fnmatchcase

from gridquake.scenario.findings import KNOWN_FILE
from gridquake.scenario.site import SITE_FILE

# These files describe a cluster, and are not part of its image.
_DESCRIPTIONS = {"compose.yaml", "scheduler.yaml", KNOWN_FILE, SITE_FILE}
_NOT_CONTENT = {"gridquake-out", ".git", "__pycache__"}
_IGNORE_FILE = ".dockerignore"
_VARIABLE = re.compile(r"\$(?P<bare>\w+)|\$\{(?P<name>\w+)(?::?-(?P<default>[^}]*))?\}")


def parents(recipe: str, arguments: Mapping[str, str]) -> list[str]:
    """Returns the images that a Dockerfile builds on or copies from. The Dockerfile's own stages are left out."""

    def find(pattern: str) -> list[str]:
        return re.findall(rf"^\s*{pattern}", recipe.replace("\\\n", " "), re.MULTILINE | re.IGNORECASE)

    def expanded(word: str) -> str:
        return _VARIABLE.sub(
            lambda it: values.get(it["bare"] or it["name"]) or it["default"] or it[0], word.strip("\"'")
        )

    values = dict(arguments)
    for line in find(r"ARG\s+(.*)"):
        for name, default in re.findall(r"(\w+)=(\S+)", line):
            values.setdefault(name, expanded(default))
    named = find(r"FROM\s+(?:--\S+\s+)*(\S+)")
    for options in find(r"(?:COPY|RUN)((?:\s+--\S+)+)"):
        named += re.findall(r"[-,=]from=([^\s,]+)", options)
    stages = {"scratch", *map(str.lower, find(r"FROM\s.*\sAS\s+(\S+)"))}
    return [name for name in map(expanded, named) if name.lower() not in stages and not name.isdecimal()]


def context_files(context: Path, dockerfile: Path, recipe: str) -> list[Path]:
    """Returns the files that can end up in the image, in a fixed order and relative to the context."""
    rules = list(_ignore_rules(context, dockerfile))
    has_exceptions = any(not ignores for _, ignores in rules)

    def is_ignored(path: Path) -> bool:
        """The last rule that fits the path, or a folder above it, decides."""
        names = [str(it) for it in (path, *path.parents[:-1])]
        fitting = (ignores for pattern, ignores in reversed(rules) if any(fnmatchcase(it, pattern) for it in names))
        return next(fitting, False)

    found = []
    for folder, subfolders, names in os.walk(context):
        here = Path(folder).relative_to(context)
        subfolders[:] = [it for it in {*subfolders} - _NOT_CONTENT if has_exceptions or not is_ignored(here / it)]
        for path in (here / name for name in {*names} - _NOT_CONTENT):
            is_description = str(path) in _DESCRIPTIONS and str(path) not in recipe
            if not is_description and not is_ignored(path) and (context / path).is_file():
                found.append(path)
    return sorted(found)


def _ignore_rules(context: Path, dockerfile: Path) -> Iterator[tuple[str, bool]]:
    """Yields each pattern, and whether a file that fits it is ignored.

    The Docker SDK's reader is not used, because it lets the pattern `build` fit the name `BUILD`.
    """
    files = (dockerfile.with_name(dockerfile.name + _IGNORE_FILE), context / _IGNORE_FILE)
    file = next(filter(Path.is_file, files), None)
    for line in file.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines() if file else ():
        if (rule := line.strip()) and not line.startswith("#"):
            yield posixpath.normpath(rule.removeprefix("!").strip()).lstrip("/"), not rule.startswith("!")
