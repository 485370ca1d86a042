"""Text from outside, made fit to keep and to show."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from gridquake.history.secrets import mask

_masked = lru_cache(4096)(mask)


def printable(lines: Iterable[str]) -> str:
    """Names and log lines come from outside, and must not be able to steer the terminal."""
    return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in mask(line)) for line in lines)


def clean(text: str) -> str:
    """Secrets are masked, and control characters other than line ends are spelled out."""
    return _masked(text) if text.isprintable() else printable(text.split("\n"))


def without_secrets(value: Any) -> Any:
    """Takes and gives what JSON can hold."""
    if isinstance(value, str):
        return _masked(value)
    if isinstance(value, dict):
        return {key: without_secrets(its) for key, its in value.items()}
    return [*map(without_secrets, value)] if isinstance(value, list | tuple) else value


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
