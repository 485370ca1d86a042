"""Durations, sizes and counts as people write them."""

import re
from dataclasses import dataclass

from gridquake.history.errors import InputError, unknown
from gridquake.history.promises import LIMITS, Unit

_UNITS: dict[Unit, dict[str, float]] = {
    "seconds": {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600},
    "bytes": {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30},
    "count": {"": 1},
}
_EXAMPLES = {
    "seconds": "a duration such as 500ms, 2s or 5m",
    "bytes": "a size such as 64MiB",
    "count": "a number",
}


def parse_amount(text: str, unit: Unit) -> float:
    match = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?)\s*([A-Za-z]*)", text.strip())
    if not match or match[2] not in _UNITS[unit]:
        cause = "has no unit" if match and not match[2] else "is not understood"
        raise ValueError(f"{text!r} {cause}; expected {_EXAMPLES[unit]}")
    return float(match[1]) * _UNITS[unit][match[2]]


def parse_option(option: str, text: str | None, unit: Unit) -> float | None:
    try:
        return None if text is None else parse_amount(text, unit)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


@dataclass(frozen=True)
class Duration:
    """`2s`, or one of the scheduler's promises, as in `promise.start_time` or `2 * promise.reply_time`."""

    seconds: float = 0.0
    promise: str | None = None
    times: float = 1

    @classmethod
    def parse(cls, text: str) -> "Duration":
        if not (match := re.fullmatch(r"(?:([0-9]{1,3}(?:\.[0-9]+)?) *\* *)?promise\.(.*)", text)):
            return cls(seconds=parse_amount(text, "seconds"))
        name = match[2]
        durations = [name for name, limit in LIMITS.items() if limit.unit == "seconds"]
        if name not in durations:
            raise ValueError(unknown("promise", name, durations))
        return cls(promise=name, times=float(match[1] or 1))


@dataclass(frozen=True)
class Size:
    bytes: int = 0

    @classmethod
    def parse(cls, text: str) -> "Size":
        return cls(int(parse_amount(text, "bytes")))


@dataclass(frozen=True)
class Count:
    """`3`, or one of the scheduler's sizes, as in `size.slots`."""

    number: int = 1
    size: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Count":
        if text.startswith("size."):
            return cls(size=text.removeprefix("size."))
        if not re.fullmatch(r"[0-9]{1,6}", text) or not 1 <= int(text) <= 100_000:
            raise ValueError(f"expected a number from 1 to 100000 or a size such as size.slots, found {text!r}")
        return cls(int(text))
