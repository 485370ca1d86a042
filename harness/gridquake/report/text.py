"""Makes text from outside safe to save and to show."""

from collections.abc import Iterable

from gridquake.history.secrets import mask, mask_short


def printable(lines: Iterable[str]) -> str:
    """Joins lines, masks secrets and escapes control characters, so that outside text cannot control the terminal."""
    return "\n".join("".join(c if c.isprintable() else repr(c)[1:-1] for c in mask(line)) for line in lines)


def clean(text: str) -> str:
    """Masks secrets, and escapes all control characters except line ends."""
    return mask_short(text) if text.isprintable() else printable(mask(text).split("\n"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some_of(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
