"""Durations, sizes and counts as people write them."""

import re
from dataclasses import dataclass
from typing import Annotated, ClassVar

from gridquake.history.errors import InputError, unknown
from gridquake.history.promises import LIMITS, Unit
from gridquake.scenario.yaml_file import Between

MAX_COUNT = 100_000
MAX_DURATION_H = 240
Positive = Annotated[int, Between(1, MAX_COUNT)]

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
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]+)?"
_TIMES = r"[0-9]{1,3}(?:\.[0-9]+)?"
_PROMISED_TIMES = [name for name, limit in LIMITS.items() if limit.unit == "seconds"]


def _amount_pattern(unit: Unit) -> str:
    return rf"{_NUMBER}\s*(?:{'|'.join(_UNITS[unit])})"


def parse_amount(text: str, unit: Unit) -> float:
    match = re.fullmatch(rf"({_NUMBER})\s*([A-Za-z]*)", text.strip())
    if not match or match[2] not in _UNITS[unit]:
        cause = "has no unit" if match and not match[2] else "is not understood"
        raise ValueError(f"{text!r:.80} {cause}; expected {_EXAMPLES[unit]}")
    return float(match[1]) * _UNITS[unit][match[2]]


def parse_option(option: str, text: str | None, unit: Unit) -> float | None:
    try:
        return None if text is None else parse_amount(text, unit)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


@dataclass(frozen=True)
class Duration:
    """A duration, such as `2s`, `promise.start_time` or `2 * promise.reply_time`."""

    # `form` is the pattern that the JSON schema uses. `Size` and `Count` have a `form` too.
    form: ClassVar[str] = rf"{_amount_pattern('seconds')}|(?:{_TIMES} *\* *)?promise\.(?:{'|'.join(_PROMISED_TIMES)})"

    seconds: float = 0.0
    promise: str | None = None
    times: float = 1

    @classmethod
    def parse(cls, text: str) -> "Duration":
        if not (match := re.fullmatch(rf"(?:({_TIMES}) *\* *)?promise\.(.*)", text)):
            if (seconds := parse_amount(text, "seconds")) > MAX_DURATION_H * 3600:
                raise ValueError(f"{text!r} is more than the limit of {MAX_DURATION_H}h")
            return cls(seconds)
        if match[2] not in _PROMISED_TIMES:
            raise ValueError(unknown("promise", match[2], _PROMISED_TIMES))
        return cls(promise=match[2], times=float(match[1] or 1))


@dataclass(frozen=True)
class Size:
    """A size, such as `512KiB` or `64MiB`."""

    form: ClassVar[str] = _amount_pattern("bytes")

    bytes: int = 0

    @classmethod
    def parse(cls, text: str) -> "Size":
        return cls(int(parse_amount(text, "bytes")))


@dataclass(frozen=True)
class Count:
    """A number such as `3`, or one of the scheduler's sizes, such as `size.slots`."""

    form: ClassVar[str] = r"[0-9]{1,6}|size\..+"

    number: int = 1
    size: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Count":
        if not re.fullmatch(cls.form, text) or (text.isdecimal() and not 1 <= int(text) <= MAX_COUNT):
            raise ValueError(
                f"expected a number from 1 to {MAX_COUNT} or a size such as size.slots, found {text!r:.80}"
            )
        return cls(int(text)) if text.isdecimal() else cls(size=text.removeprefix("size."))
