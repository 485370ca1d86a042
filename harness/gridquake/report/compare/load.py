"""Compares the figures of one load in two builds, and finds the figures that differ by more than their noise."""

from collections.abc import Iterator
from math import inf
from statistics import median
from typing import NamedTuple

from gridquake.figures.assessment import AFTER, DURING, RECOVERING
from gridquake.figures.course import chief_figures
from gridquake.figures.model import Figures
from gridquake.figures.thresholds import RECOVERY, is_a_rate
from gridquake.report.compare.model import LoadChange, LoadStatus
from gridquake.verdicts.result import Result

HIGHEST_RATE = "highest rate"
# With fewer runs, the variation between runs is unknown.
ENOUGH_RUNS = 3
_LEAST_SHARE = 0.1
# The smallest difference that can be measured or that matters, in the figure's own unit.
_LEAST_STEPS = {"start": 0.02, "submit": 0.002, "status": 0.002, "failed": 1, "queue": 10, RECOVERY: 1}


class _Sample(NamedTuple):
    value: float
    # How much the figure varies between the quarters of its stage.
    noise: float = 0
    limited_by: str = ""


def load_changes(scenario: str, old: list[Result], new: list[Result]) -> Iterator[LoadChange]:
    olds, news = _samples(old), _samples(new)
    for stage, figure in (key for key in olds if key in news):
        before, after = olds[stage, figure], news[stage, figure]
        was, now = (median(sample.value for sample in its) for its in (before, after))
        floor = max(_LEAST_SHARE * min(was, now), _LEAST_STEPS.get(figure.partition(".")[0], 0))
        noise = max(_noise(before) + _noise(after), floor)
        if was == now or abs(now - was) <= noise:
            continue
        is_worse = (now < was) == (is_a_rate(figure) or figure == HIGHEST_RATE)
        # A busy test machine can only explain the slower side's figure.
        doubt = next((sample.limited_by for sample in (after if is_worse else before) if sample.limited_by), "")
        if min(len(before), len(after)) < ENOUGH_RUNS:
            doubt = f"it takes {ENOUGH_RUNS} runs of each build to know how runs differ"
        statuses: tuple[LoadStatus, LoadStatus] = ("maybe-better", "maybe-worse") if doubt else ("better", "worse")
        yield LoadChange(
            status=statuses[is_worse],
            scenario=scenario,
            stage=stage,
            figure=figure,
            old=was if was < inf else None,
            new=now if now < inf else None,
            noise=round(noise, 6),
            runs=(len(before), len(after)),
            doubt=doubt,
        )


def _noise(samples: list[_Sample]) -> float:
    values = [sample.value for sample in samples if sample.value < inf] or [0]
    within = max(sample.noise for sample in samples) if len(samples) < ENOUGH_RUNS else 0
    return max(max(values) - min(values), within)


def _samples(runs: list[Result]) -> dict[tuple[str, str], list[_Sample]]:
    samples: dict[tuple[str, str], list[_Sample]] = {}
    for run in runs:
        for key, sample in _figures(run.load, run.case.get("kind") == "ramp") if run.load and run.completed else ():
            samples.setdefault(key, []).append(sample)
    return samples


def _figures(figures: Figures, is_ramp: bool) -> Iterator[tuple[tuple[str, str], _Sample]]:
    if is_ramp:
        # A ramp's stages try different rates. The stage that failed is the stage that set the limit.
        limits = (stage.limited_by for stage in figures.stages if (stage.rate or 0) > (figures.highest_rate or 0))
        yield ("", HIGHEST_RATE), _Sample(figures.highest_rate or 0, limited_by=next(filter(None, limits), ""))
        return
    for stage in figures.stages:
        if stage.name == AFTER:
            yield ("", RECOVERY), _Sample(inf if figures.recovery_s is None else figures.recovery_s)
        # Skip these two stages, because they measure the fault and not the build.
        if stage.name not in (DURING, RECOVERING):
            for figure, value in chief_figures(stage).items():
                yield (stage.name, figure), _Sample(value, stage.noise.get(figure, 0), stage.limited_by)
