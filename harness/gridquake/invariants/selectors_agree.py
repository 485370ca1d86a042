"""Compares commands that differ in nothing but how they named their jobs."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from gridquake.history import events
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.effects import in_effect
from gridquake.invariants.world import Job, World


class _Situation(NamedTuple):
    traits: tuple[str, ...]
    state: events.JobState | None
    process: events.ProcessState | None


@dataclass(slots=True)
class _Trial:
    command: events.JobCommand
    jobs: list[Job]
    situation: _Situation
    starts: int
    answer: events.Answer | None = None
    took_effect: bool = False

    def __str__(self) -> str:
        assert self.answer
        return f"{self.answer.reply} by {self.command.by}, with {'effect' if self.took_effect else 'no effect'}"


class SelectorsAgree(Invariant):
    name = "selectors-agree"
    promise = "A command has the same reply and effect by job, by cluster or array, and by user."
    needs = (("commands", "faults", "jobs", "witnesses", "processes"),)
    limits = ("effect_time",)
    trigger = "one command sent by two selectors to jobs in the same state"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._open: dict[int, _Trial] = {}
        self._answered_at: dict[str, float] = {}
        self._closed: dict[tuple[events.JobVerb, _Situation], dict[events.JobSelector, _Trial]] = {}

    def subscriptions(self) -> Subscriptions:
        return {
            events.JobCommand: self._sent,
            events.Answer: self._answered,
            events.Watching: While(self._open, self._watching),
        }

    def deadlines(self) -> Iterator[float]:
        limit = self.world.limits["effect_time"]
        return (trial.answer.latest + limit for trial in self._open.values() if trial.answer)

    def forget(self, jobs: set[str]) -> None:
        for name in self._answered_at.keys() & jobs:
            del self._answered_at[name]

    def _sent(self, event: events.JobCommand) -> None:
        named = set(event.jobs)
        # Until the records have caught up with an earlier command, they do not show what this one meets.
        seen_until = self.world.coverage.watched_until("jobs", "processes")
        unsettled = any(self._answered_at.get(name, -inf) >= seen_until for name in named) or any(
            not named.isdisjoint(trial.command.jobs) for trial in self._open.values()
        )
        for key in [key for key, trial in self._open.items() if not named.isdisjoint(trial.command.jobs)]:
            del self._open[key]
        jobs = [self.world.job(name) for name in event.jobs]
        situations = set(map(_situation, jobs))
        contested = any(
            other is not event and isinstance(other, events.JobCommand) and not named.isdisjoint(other.jobs)
            for other in self.world.open_orders.values()
        )
        # A selection of unlike jobs may rightly get any reply.
        if len(situations) == 1 and not (contested or unsettled) and not self.world.from_logs:
            self._open[event.command] = _Trial(event, jobs, situations.pop(), _starts(jobs))

    def _answered(self, event: events.Answer) -> None:
        command = self.world.answered
        if type(command) is not events.JobCommand:
            return
        self._answered_at.update(dict.fromkeys(command.jobs, event.latest))
        if event.reply == "unanswered":
            self._open.pop(event.command, None)
        elif trial := self._open.get(event.command):
            trial.answer = event

    def _watching(self, event: events.Watching) -> None:
        seen_until = self.world.coverage.watched_until("jobs", "processes")
        for key, trial in list(self._open.items()):
            if not trial.answer or seen_until <= trial.answer.latest:
                continue
            trial.took_effect = all(in_effect(trial.command.verb, job) for job in trial.jobs)
            waited_s = seen_until - trial.answer.latest
            if trial.took_effect or waited_s > self.world.limits["effect_time"]:
                del self._open[key]
                if self._is_fair(trial):
                    self._compare(trial, event)

    def _is_fair(self, trial: _Trial) -> bool:
        """Whether the jobs were really as we thought, and nothing else acted on them meanwhile."""
        verb = trial.command.verb
        if self.world.calm_at(None) > trial.command.earliest:
            return False
        if verb != "release" and _starts(trial.jobs) != trial.starts:
            return False
        if trial.took_effect and verb == "cancel":
            return all(job.state in ("cancelled", trial.situation.state) for job in trial.jobs)
        return trial.took_effect or all(
            job.process_state == trial.situation.process and job.state in (trial.situation.state, "suspended")
            for job in trial.jobs
        )

    def _compare(self, trial: _Trial, now: events.Watching) -> None:
        verb, situation = trial.command.verb, trial.situation
        like_trials = self._closed.setdefault((verb, situation), {})
        for other in like_trials.values():
            if other.command.by == trial.command.by:
                continue
            assert other.answer and trial.answer
            self.triggered += 1
            evidence = [other.command, other.answer, trial.command, trial.answer]
            subject = f"{verb} of a {' '.join([str(situation.state), *situation.traits])} job"
            needs: tuple[events.Aspect, ...] = ("commands", "faults", "jobs", "witnesses", "processes")
            if other.answer.reply != trial.answer.reply:
                self.suspect(subject, f"is {other}, but {trial}", evidence, needs)
            elif other.took_effect != trial.took_effect:
                # The difference may be only one of speed, which a stall would explain.
                overrun_s = self.world.limits["effect_time"] / 2
                self.suspect(subject, f"is {other}, but {trial}", [*evidence, now], needs[:2], overrun_s)
        like_trials[trial.command.by] = trial


def _situation(job: Job) -> _Situation:
    return _Situation(tuple(sorted(job.traits)), job.state, job.process_state)


def _starts(jobs: list[Job]) -> int:
    return sum(job.starts + job.attempts for job in jobs)
