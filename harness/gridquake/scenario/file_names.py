"""The names of users' files. Every pytest run on the machine loads this, so it imports nothing of gridquake's."""

from pathlib import Path


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def as_utf8(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8, which JSON cannot carry. Each becomes an escape."""
    return text.encode(errors="backslashreplace").decode()
