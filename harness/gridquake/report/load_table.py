"""A load run's figures, as a table with a column for each stage."""

from collections.abc import Callable, Iterator

from gridquake.figures.assessment import AFTER
from gridquake.figures.model import Figures, Stage, describe_replay
from gridquake.figures.thresholds import TIMED, show_time
from gridquake.history.promises import show_amount

_TITLES = {"start": "submit to start", "finish": "submit to finish"}


def rows(figures: Figures) -> Iterator[list[str]]:
    """Yields the table's rows. The first row has the headings."""
    stages = figures.stages

    def row(title: str, cell: Callable[[Stage], str]) -> list[str]:
        return [title, *map(cell, stages)]

    def times(key: str, stage: Stage) -> str:
        if not (spread := stage.times.get(key)):
            return "-"
        return " / ".join(map(show_time, (spread.p50, spread.p95, spread.p99)))

    def usage(daemon: str, stage: Stage) -> str:
        its = stage.daemons.get(daemon)
        return f"{its.cores:.0%} CPU, {show_amount(its.most_memory_bytes, 'bytes')}" if its else "-"

    yield row("p50 / p95 / p99", lambda stage: f"{stage.name} ({stage.until - stage.since:.1f} s)")
    for key in TIMED[1:]:
        if any(key in stage.times for stage in stages):
            yield [_TITLES.get(key, key), *(times(key, stage) for stage in stages)]
    yield row("submits a second", lambda stage: f"{stage.submits:.1f}")
    yield row("jobs finished a second", lambda stage: f"{stage.finished:.1f}")
    yield row("commands failed or missed", lambda stage: f"{stage.failed_share:.1%}")
    yield row(
        "jobs not started by the end", lambda stage: str(stage.times["start"].failed if "start" in stage.times else 0)
    )
    yield row("queue, mean and longest", lambda stage: f"{stage.mean_queue:.0f}, {stage.longest_queue}")
    yield row("time at the cap on jobs", lambda stage: f"{stage.capped_share:.0%}")
    for daemon in sorted({daemon for stage in stages for daemon in stage.daemons}):
        yield [daemon, *(usage(daemon, stage) for stage in stages)]


def remarks(figures: Figures) -> Iterator[str]:
    for stage in figures.stages:
        yield from (f"{stage.name}: {breach}" for breach in stage.broken if figures.highest_rate)
        if stage.limited_by:
            yield f"{stage.name}: the scheduler may be able to do more: {stage.limited_by}"
    if figures.recovery_s is not None:
        yield f"time to recover, from the healing: {show_amount(figures.recovery_s, 'seconds')}"
    elif any(stage.name == AFTER for stage in figures.stages):
        yield "it had not recovered when the load ended"
    if figures.highest_rate:
        yield f"the highest rate that held: {figures.highest_rate:g} turns a second"
    if figures.replay:
        yield describe_replay(figures.replay)
    if figures.thresholds:
        yield f"thresholds: {', '.join(figures.thresholds)}"


def lines(figures: Figures) -> Iterator[str]:
    shown = figures
    if figures.highest_rate:
        # A ramp has too many stages for a terminal. Show the highest rate that held and the lowest that failed.
        above = [it for it in figures.stages if (it.rate or 0) >= figures.highest_rate]
        shown = Figures(stages=sorted(above, key=lambda stage: stage.rate or 0)[:2])
    table = list(rows(shown)) if shown.stages else []
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    yield from ("   ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    yield from remarks(figures)
