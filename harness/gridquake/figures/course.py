"""Shows how the main figures changed during a load run, for plots and to tell a real change from noise."""

from itertools import pairwise

from gridquake.figures.meter import Meter, between
from gridquake.figures.model import Stage, Window
from gridquake.figures.thresholds import measure

CHIEF = (
    *(f"{what}.{rank}" for what in ("submit", "status", "start") for rank in ("p50", "p95")),
    *("submits", "finished", "failed", "queue"),
)
_MOST_WINDOWS, _LEAST_COMMANDS = 80, 10


def chief_figures(stage: Stage) -> dict[str, float]:
    return {figure: round(value, 6) for figure in CHIEF if (value := measure(figure, stage)) is not None}


def windows_of(stages: list[Stage], meter: Meter) -> list[Window]:
    """Cuts the run into windows. No window crosses the end of a stage, so even a short fault shows clearly."""
    whole_s = sum(stage.until - stage.since for stage in stages) or 1
    commands = sum(len(between(meter.requests, stage.since, stage.until)) for stage in stages)
    each_second = min(_MOST_WINDOWS, commands / _LEAST_COMMANDS) / whole_s
    return [w for it in stages for w in _cut(it, max(1, round((it.until - it.since) * each_second)), meter)]


def noise_of(stage: Stage, meter: Meter) -> dict[str, float]:
    quarters = [window.figures for window in _cut(stage, 4, meter)]
    values = {figure: [its[figure] for its in quarters if figure in its] for figure in CHIEF}
    return {figure: round(max(its) - min(its), 6) for figure, its in values.items() if its}


def _cut(stage: Stage, pieces: int, meter: Meter) -> list[Window]:
    inner = (round(stage.since + (stage.until - stage.since) * number / pieces, 6) for number in range(1, pieces))
    edges = [stage.since, *inner, stage.until]
    return [_window(meter.stage("", *ends, stage.rate), meter) for ends in pairwise(edges) if ends[0] < ends[1]]


def _window(part: Stage, meter: Meter) -> Window:
    figures = chief_figures(part)
    # A queue that could not be observed must not be shown as empty.
    if not between(meter.depths, part.since, part.until):
        del figures["queue"]
    return Window(part.since, part.until, figures)
