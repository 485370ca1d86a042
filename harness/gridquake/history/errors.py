"""The error that means "fix your input", wherever input is read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user gave us is wrong. The message says where, and why."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones, with the likely fix."""
    choices = list(known)
    if close := get_close_matches(name, choices, n=1):
        return f"unknown {kind} {name!r}; did you mean {close[0]!r}?"
    return f"unknown {kind} {name!r}; " + (f"choose from {', '.join(choices)}" if choices else "there are none")
