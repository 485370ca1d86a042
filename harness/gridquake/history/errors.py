"""The error that means "fix your input", wherever input is read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MOST_LISTED = 60


class InputError(Exception):
    """Something that the user gave us is wrong. The message says where, and why."""


@contextmanager
def looking_at(path: object) -> Iterator[None]:
    """A path that the user gave may be too long, or closed to them."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path!s:.200}: {error.strerror or error}") from None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones, with the likely fix."""
    choices = list(known)
    if close := closest(name, choices):
        return f"unknown {kind} {name!r:.200}; did you mean {close!r}?"
    listed = ", ".join(choices[:_MOST_LISTED]) + ", ..." * (len(choices) > _MOST_LISTED)
    return f"unknown {kind} {name!r:.200}; " + (f"choose from {listed}" if choices else "there are none")


def closest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    by_small_letters = {choice.lower(): choice for choice in known}
    close = get_close_matches(name[:200].lower(), by_small_letters, n=1, cutoff=likeness)
    return by_small_letters[close[0]] if close else None
