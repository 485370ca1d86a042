"""Text from outside, made fit to keep and to show."""

from collections.abc import Iterable

from gridquake.history.secrets import mask, mask_short


def printable(lines: Iterable[str]) -> str:
    """Names and log lines come from outside, and must not be able to steer the terminal."""
    return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in mask(line)) for line in lines)


def clean(text: str) -> str:
    """Secrets are masked, and control characters other than line ends are spelled out."""
    return mask_short(text) if text.isprintable() else printable(mask(text).split("\n"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
