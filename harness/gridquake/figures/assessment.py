"""Works out a load run's stages and recovery time from the samples, and judges them by the thresholds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from gridquake.figures.course import noise_of, windows_of
from gridquake.figures.meter import FAULT_STAGE, Meter, between
from gridquake.figures.model import Figures, Stage
from gridquake.figures.thresholds import RECOVERY, Threshold, show_time
from gridquake.history.events import LoadStage
from gridquake.history.jsonl import LoadAims, Replay
from gridquake.invariants.results import Violation
from gridquake.invariants.world import World

BEFORE, DURING, RECOVERING, AFTER = "before", FAULT_STAGE, "recovering", "after"
THRESHOLD = "threshold"
_PROMISE = "The load's figures keep within their thresholds."
# A cluster has recovered when, for one window, its p95 times are at most twice the p95 times before the fault.
_WINDOW_S, _WINDOW_STEP_S, _NOISE_S = 3.0, 0.25, 0.05
# At a low rate, the window is made long enough to hold this many submits.
_LEAST_SUBMITS = 4
# In a stage of a ramp, the jobs' waits may grow by this share of the stage's length.
_MOST_WAIT_GROWTH = 0.1
# A replay is inconclusive if more than this share of the trace's jobs never start.
_MOST_UNSTARTED_SHARE = 0.01


class _Flaw(NamedTuple):
    what: str
    # A flaw that is no breach keeps the stage from passing, but is not a violation.
    is_breach: bool = True
    # A reason why the flaw may not be the scheduler's fault.
    excuse: str = ""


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
        assessment = Assessment(
            figures := Figures(stages=[], thresholds=self._aims.thresholds, replay=self._aims.replay)
        )
        for mark, following in pairwise(self.meter.marks):
            if mark.name:
                figures.stages += self._stages(mark, following, figures)
        for stage in figures.stages:
            stage.noise = noise_of(stage, self.meter)
        figures.windows = windows_of(figures.stages, self.meter)
        judged = [(it, [*self._flaws(it, figures)]) for it in figures.stages if it.name not in (DURING, RECOVERING)]
        for stage, flaws in judged:
            stage.broken = [flaw.what for flaw in flaws]
        if self._aims.is_ramp and judged:
            figures.highest_rate = max((stage.rate or 0 for stage, flaws in judged if not flaws), default=None)
            # If any rate held, the ramp passes: the higher rates were meant to fail. Otherwise the lowest rate is
            # judged.
            judged = [] if figures.highest_rate else [min(judged, key=lambda each: each[0].rate or 0)]
        for stage, flaws in judged:
            mark = next(mark for mark in reversed(self.meter.marks) if mark.latest <= stage.since)
            for what, is_breach, excuse in flaws:
                if is_breach and not (excuse := stage.limited_by or excuse):
                    assessment.violations.append(Violation(THRESHOLD, _PROMISE, f"in `{stage.name}`,", what, [mark]))
                else:
                    assessment.doubts.append(f"in `{stage.name}`, {what}" + f", but {excuse}" * bool(excuse))
        if figures.replay and (doubt := self._shortfall(figures.replay, figures.stages)):
            assessment.doubts.append(doubt)
        return assessment

    def flaws_of_last_stage(self) -> list[str]:
        """Returns the flaws of a ramp's latest stage, so that the ramp can choose its next rate."""
        self.meter.put_in_order()
        *_, mark, rest = self.meter.marks
        stage = self.meter.stage(mark.name, mark.latest, rest.latest, mark.rate)
        return [flaw.what for flaw in self._flaws(stage, Figures(stages=[stage]))]

    def _shortfall(self, replay: Replay, stages: list[Stage]) -> str:
        """Returns a reason if too few of the trace's jobs started. Submits that failed under a fault do not count."""
        started = sum(life.started_at is not None for life in self.meter.lives)
        last = max((stage.until for stage in stages if stage.name in (DURING, RECOVERING)), default=0)
        first = min((stage.until for stage in stages if stage.name == BEFORE), default=inf)
        sent = between(self.meter.requests, 0, last)
        turned_away = sum(not it.is_acknowledged and it.earliest + it.took_s >= first for it in sent)
        if replay.jobs - turned_away - started <= _MOST_UNSTARTED_SHARE * replay.jobs:
            return ""
        return f"only {started:,} of the {replay.jobs:,} jobs to replay were started"

    def _stages(self, mark: LoadStage, following: LoadStage, figures: Figures) -> list[Stage]:
        since, until, recovering = mark.latest, following.latest, []
        if mark.name == AFTER and figures.stages:
            figures.recovery_s = self._recovery_s(figures.stages[0], since, until)
            if figures.recovery_s and figures.recovery_s >= _WINDOW_STEP_S:
                recovering = [self.meter.stage(RECOVERING, since, since := since + figures.recovery_s, mark.rate)]
        return [*recovering, self.meter.stage(mark.name, since, until, mark.rate)]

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
                recovered_at = max([since, *answered])
                return recovered_at - healed_at if recovered_at < until else None
        return None

    def _flaws(self, stage: Stage, figures: Figures) -> Iterator[_Flaw]:
        at_the_cap = "submits were held at the cap on outstanding jobs" * stage.is_capped
        # After a fault, the thresholds apply only once the cluster has recovered.
        is_recovering = stage.name == AFTER and figures.recovery_s is None
        for threshold in (it for it in self.thresholds if it.figure != RECOVERY and not is_recovering):
            measured = threshold.measured_in(fair := self._part_to_judge(threshold, stage))
            is_unseen = threshold.figure == "queue" and not between(self.meter.depths, stage.since, stage.until)
            if threshold.limit(self._promised) == inf:
                yield _Flaw(f"{threshold.figure} is held to a promise that is `none`", is_breach=False)
            elif measured is None or is_unseen:
                yield _Flaw(f"{threshold.figure} was never measured", is_breach=False)
            elif breach := threshold.breach(measured, self._promised, max(fair.until - fair.since, 1e-3)):
                # For users who set their own pace, the time spent waiting at the cap is not part of a command's time.
                depends_on_cap = threshold.figure == "submits" or not (threshold.is_about_jobs or stage.rate is None)
                yield _Flaw(breach, excuse=at_the_cap * depends_on_cap)
        if stage.fell_short:
            yield _Flaw(f"the rate was not reached: {stage.missed} turns were missed", is_breach=False)
        if self._aims.is_ramp and stage.wait_growth > _MOST_WAIT_GROWTH * (stage.until - stage.since):
            yield _Flaw(f"the queue did not keep up: waits grew by {show_time(stage.wait_growth)}")
        if stage.name == AFTER and self.thresholds:
            yield from self._late_recovery(figures.recovery_s, stage.until - stage.since)

    def _part_to_judge(self, threshold: Threshold, stage: Stage) -> Stage:
        if threshold.figure == "finished":
            # No job can finish until the first jobs have had time to run.
            since = stage.since + min(self.meter.quickest_s(stage.since, stage.until), (stage.until - stage.since) / 2)
            return replace(stage, since=since, finished=self.meter.finished(since, stage.until))
        # Before a fault, a command or a job is judged only if its whole time limit had passed when the fault struck.
        if stage.name != BEFORE or not threshold.is_a_time:
            return stage
        return replace(stage, times=self.meter.times(stage.since, stage.until - threshold.limit(self._promised)))

    def _late_recovery(self, recovery_s: float | None, watched_s: float) -> Iterator[_Flaw]:
        bounds = [threshold for threshold in self.thresholds if threshold.figure == RECOVERY]
        if any(bound.limit(self._promised) == inf for bound in bounds):
            yield _Flaw("recovery is held to a promise that is `none`", is_breach=False)
        if recovery_s is None:
            is_overdue = any(watched_s - _WINDOW_S > bound.limit(self._promised) for bound in bounds)
            yield _Flaw(f"the cluster had not recovered {show_time(watched_s)} after the healing", is_overdue)
        else:
            yield from map(_Flaw, filter(None, (bound.breach(recovery_s, self._promised) for bound in bounds)))
