"""Helpers for the names of users' files. Every pytest run loads this module, so it imports no gridquake code."""

from pathlib import Path


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def as_utf8(text: str) -> str:
    """Replaces the bytes of a file name that are not UTF-8 with escapes, because JSON cannot hold such bytes."""
    return text.encode(errors="backslashreplace").decode()
