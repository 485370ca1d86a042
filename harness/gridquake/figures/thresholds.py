"""The limits that a user sets for a load run's figures."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf

from gridquake.figures.model import Stage
from gridquake.history.errors import InputError, unknown
from gridquake.history.promises import show_amount
from gridquake.scenario.amounts import Duration, parse_amount

TIMED = ("command", "submit", "status", "cancel", "drain", "undrain", "start", "finish")
RECOVERY = "recovery"
_TIMES = [f"{what}.{rank}" for what in TIMED for rank in ("p50", "p95", "p99", "max")]
# For each figure that is not a time: the field of Stage that holds the figure, and the figure's unit.
_AMOUNTS = {
    "submits": ("submits", "/s"),
    "finished": ("finished", "/s"),
    "failed": ("failed_share", "%"),
    "queue": ("longest_queue", ""),
}


@dataclass(frozen=True)
class Threshold:
    """A limit for one figure. A rate must reach its bound. Any other figure must not exceed its bound."""

    figure: str
    bound: Duration | float

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        figure, has_value, value = (part.strip() for part in text.partition("="))
        try:
            if not has_value:
                raise ValueError("expected a figure and its bound, as in submit.p95=200ms")
            if figure in (*_TIMES, RECOVERY):
                return cls(figure, Duration.parse(value))
            if figure not in _AMOUNTS:
                raise ValueError(unknown("figure", figure, [*_AMOUNTS, RECOVERY, *_TIMES]))
            unit = _AMOUNTS[figure][1]
            if not re.fullmatch(rf"[0-9.]+ *{unit}", value):
                raise ValueError(f"expected a value such as 5{unit}")
            return cls(figure, parse_amount(value.removesuffix(unit), "count"))
        except ValueError as error:
            raise InputError(f"the threshold {text!r}: {error}") from None

    @property
    def cannot_be_broken(self) -> bool:
        return self.limit({}) >= 100 if self.figure == "failed" else is_a_rate(self.figure) and not self.bound

    @property
    def is_a_time(self) -> bool:
        return self.figure in _TIMES

    @property
    def is_about_jobs(self) -> bool:
        """Whether the figure measures jobs. The other figures measure commands."""
        return self.figure.partition(".")[0] in ("start", "finish", "finished", "queue")

    def limit(self, promised: Mapping[str, float]) -> float:
        if not isinstance(self.bound, Duration):
            return self.bound
        return self.bound.times * promised[self.bound.promise] if self.bound.promise else self.bound.seconds

    def measured_in(self, stage: Stage) -> float | None:
        return measure(self.figure, stage)

    def breach(self, measured: float, promised: Mapping[str, float], over_s: float = inf) -> str:
        """Describes how the value breaks the threshold, or returns "" if the threshold is kept.

        A rate counts whole jobs, so a rate may fall short by less than one job in `over_s`.
        """
        limit, is_floor = self.limit(promised), is_a_rate(self.figure)
        is_reached = measured >= limit or (measured > 0 and round(measured + 1 / over_s - limit, 9) > 0)
        if is_reached if is_floor else measured <= limit:
            return ""
        was, bound = (show_figure(self.figure, it) for it in (measured, limit))
        return f"{self.figure} was {was}, and must be at {'least' if is_floor else 'most'} {bound}"


def measure(figure: str, stage: Stage) -> float | None:
    if figure in _AMOUNTS:
        field, unit = _AMOUNTS[figure]
        return float(getattr(stage, field)) * (100 if unit == "%" else 1)
    what, _, rank = figure.partition(".")
    return float(getattr(stage.times[what], rank)) if what in stage.times else None


def is_a_rate(figure: str) -> bool:
    return figure in _AMOUNTS and _AMOUNTS[figure][1] == "/s"


def show_figure(figure: str, value: float) -> str:
    return f"{round(value, 2):g}{_AMOUNTS[figure][1]}" if figure in _AMOUNTS else show_time(value)


def show_time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else show_amount(seconds, "seconds")
