"""From a load run's samples to its stages, its recovery, and what its thresholds say of them."""

from dataclasses import dataclass, field
from itertools import pairwise
from math import inf

from gridquake.figures.meter import Meter, between
from gridquake.figures.model import Figures, Stage
from gridquake.figures.thresholds import RECOVERY, Threshold, show_time
from gridquake.history.events import LoadStage
from gridquake.history.jsonl import LoadAims
from gridquake.invariants.judge import Violation
from gridquake.invariants.world import World

BEFORE, DURING, RECOVERING, AFTER = "before", "during", "recovering", "after"
THRESHOLD = "threshold"
_PROMISE = "The load's figures keep within their thresholds."
# A cluster has recovered when, for this long, it is no more than twice as slow as its slower moments before.
_WINDOW_S, _WINDOW_STEP_S, _NOISE_S = 3.0, 0.25, 0.05
# At a low rate, the window is made long enough for so many.
_LEAST_SUBMITS = 4
# In a stage of a ramp, waits may grow by this share of its length.
_MOST_WAIT_GROWTH = 0.1


@dataclass
class Assessment:
    figures: Figures | None
    violations: list[Violation] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


class Assessor:
    def __init__(self, aims: LoadAims, world: World) -> None:
        self.meter = Meter(world)
        self.thresholds = [*map(Threshold.parse, aims.thresholds)]
        self._aims = aims
        self._promised = world.limits

    def assess(self) -> Assessment:
        self.meter.put_in_order()
        assessment = Assessment(figures := Figures(stages=[], thresholds=self._aims.thresholds))
        for mark, following in pairwise(self.meter.marks):
            if mark.name:
                figures.stages += self._stages(mark, following, figures)
        judged = [stage for stage in figures.stages if stage.name not in (DURING, RECOVERING)]
        for stage in judged:
            stage.broken = self._breaches(stage)
        if self._aims.is_ramp and judged:
            figures.highest_rate = max((stage.rate or 0 for stage in judged if not stage.broken), default=None)
            # The others were meant to be too much.
            judged = [stage for stage in judged if not stage.broken] or [min(judged, key=lambda it: it.rate or 0)]
        for stage in judged:
            self._conclude(assessment, stage, stage.broken)
        if after := next((stage for stage in figures.stages if stage.name == AFTER), None):
            self._conclude(assessment, after, self._late_recovery(figures, after, assessment.doubts))
        for threshold in self.thresholds:
            if threshold.figure != RECOVERY and all(threshold.measured_in(stage) is None for stage in judged):
                assessment.doubts.append(f"{threshold.figure} has a threshold, and was never measured")
        return assessment

    def _stages(self, mark: LoadStage, following: LoadStage, figures: Figures) -> list[Stage]:
        since, until, recovering = mark.latest, following.latest, []
        if mark.name == AFTER and figures.stages:
            figures.recovery_s = self._recovery_s(figures.stages[0], since, until)
            if figures.recovery_s:
                recovering = [self.meter.stage(RECOVERING, since, since := since + figures.recovery_s, mark.rate, 0)]
        # The fault is no reason to find fault with what came before it.
        horizon = until if following.name == DURING else inf
        return [*recovering, self.meter.stage(mark.name, since, until, mark.rate, following.missed, horizon)]

    def _recovery_s(self, before: Stage, healed_at: float, until: float) -> float | None:
        usual = {key: before.times[key].p95 for key in ("command", "start") if key in before.times}
        window_s = min(max(_WINDOW_S, _LEAST_SUBMITS / (before.submits or inf)), (until - healed_at) / 2)
        for step in range(int((until - healed_at - window_s) / _WINDOW_STEP_S) + 1):
            since = healed_at + step * _WINDOW_STEP_S
            times = self.meter.times(since, since + window_s)
            is_quick = all(key in times and times[key].p95 <= 2 * p95 + _NOISE_S for key, p95 in usual.items())
            if usual and is_quick and times["command"].failed <= before.failed_share * times["command"].count:
                # Users who are still waiting for an answer send nothing, and so make a window look good.
                answered = (it.earliest + it.took_s for it in between(self.meter.requests, before.until, since))
                recovered_at = max(since, *answered, healed_at)
                return recovered_at - healed_at if recovered_at < until else None
        return None

    def _breaches(self, stage: Stage) -> list[str]:
        measured = ((it, it.measured_in(stage)) for it in self.thresholds if it.figure != RECOVERY)
        breaches = [threshold.breach(value, self._promised) for threshold, value in measured if value is not None]
        if self._aims.is_ramp and stage.wait_growth > _MOST_WAIT_GROWTH * (stage.until - stage.since):
            breaches.append(f"the queue did not keep up: waits grew by {show_time(stage.wait_growth)}")
        if self._aims.is_ramp and stage.missed > 1 + 0.01 * (stage.rate or 0) * (stage.until - stage.since):
            breaches.append(f"the rate was not reached: {stage.missed} turns were missed")
        return list(filter(None, breaches))

    def _late_recovery(self, figures: Figures, after: Stage, doubts: list[str]) -> list[str]:
        watched_s = after.until - after.since
        for threshold in (it for it in self.thresholds if it.figure == RECOVERY):
            if figures.recovery_s is not None:
                return list(filter(None, [threshold.breach(figures.recovery_s, self._promised)]))
            if watched_s - _WINDOW_S > threshold.limit(self._promised):
                return [f"the cluster had not recovered {show_time(watched_s)} after the healing"]
            doubts.append("the load ended before the cluster had recovered, or had run out of time to")
        return []

    def _conclude(self, assessment: Assessment, stage: Stage, breaches: list[str]) -> None:
        mark = next(mark for mark in reversed(self.meter.marks) if mark.latest <= stage.since)
        for breach in breaches:
            if stage.limited_by:
                assessment.doubts.append(f"{breach}, but {stage.limited_by}")
            else:
                assessment.violations.append(Violation(THRESHOLD, _PROMISE, f"in `{stage.name}`,", breach, [mark]))
