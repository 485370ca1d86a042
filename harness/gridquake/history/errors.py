"""The error for wrong input from the user, and helpers that word its message."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

_MOST_LISTED = 60


class InputError(Exception):
    """The user's input is wrong. The message says where the mistake is, and why it is a mistake."""


@contextmanager
def looking_at(path: object) -> Iterator[None]:
    """Turns an OSError into an InputError. A path from the user may be too long, or the user may lack permission."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path!s:.200}: {error.strerror or error}") from None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Returns the message for an unknown name. The message suggests a similar name, or lists the known names."""
    choices = list(known)
    if close := closest(name, choices):
        return f"unknown {kind} {name!r:.200}; did you mean {close!r}?"
    listed = ", ".join(choices[:_MOST_LISTED]) + ", ..." * (len(choices) > _MOST_LISTED)
    return f"unknown {kind} {name!r:.200}; " + (f"choose from {listed}" if choices else "there are none")


def closest(name: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    by_small_letters = {choice.lower(): choice for choice in known}
    close = get_close_matches(name[:200].lower(), by_small_letters, n=1, cutoff=likeness)
    return by_small_letters[close[0]] if close else None
