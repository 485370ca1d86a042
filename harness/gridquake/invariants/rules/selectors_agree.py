"""The rule compares commands that differ in nothing but how they named their jobs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gridquake.history import events
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.jobs import Job
from gridquake.invariants.model.orders import Order
from gridquake.invariants.rules.effects import in_effect
from gridquake.invariants.rules.rule import Rule


class _Situation(NamedTuple):
    traits: tuple[str, ...]
    state: events.JobState | None
    process: events.ProcessState | None


@dataclass(slots=True)
class _Trial:
    order: Order
    command: events.JobCommand
    jobs: list[Job]
    situation: _Situation
    tries: int
    # How far the records reached when the command was sent. They show nothing of later commands.
    seen_until: float
    took_effect: bool = False
    # When the trial was over.
    until: float = 0.0

    def __str__(self) -> str:
        assert self.order.answer
        return f"{self.order.answer.reply} by {self.command.by}, with {'effect' if self.took_effect else 'no effect'}"


class SelectorsAgree(Rule):
    name = "selectors-agree"
    promise = "A command has the same reply and effect by job, by cluster or array, and by user."
    needs = (("commands", "faults", "jobs", "witnesses", "processes"),)
    limits = ("effect_time",)
    trigger = "one command that is sent by two selectors to jobs in the same state"

    def begin(self) -> None:
        self._open: list[_Trial] = []
        # For each verb and situation: the last trial with each selector, reply and effect.
        self._closed: dict[tuple[events.JobVerb, _Situation], dict[str, _Trial]] = {}

    def subscriptions(self) -> Subscriptions:
        return {events.JobCommand: self._sent, events.Watching: While(self._open, self._watching)}

    def pending(self, now: float) -> Iterator[Breach]:
        answered = (trial.order.ended_at for trial in self._open if trial.order.answer and self._is_alone(trial))
        return (Breach("selectors-differ", "", at, now, limits=self.limits) for at in answered)

    def _sent(self, event: events.JobCommand) -> None:
        jobs, order = [self.world.job(name) for name in event.jobs], self.world.commands.current_order
        # An earlier command may still be on its way to its effect.
        earlier = (
            it for it in self._open if it.order.state != "refused" and not set(it.command.jobs).isdisjoint(event.jobs)
        )
        seen_until = min(
            (it.order.sent_at for it in earlier), default=self.world.coverage.watched_until("jobs", "processes")
        )
        # A selection of unlike jobs may rightly get any reply.
        if order and len(situations := set(map(_situation, jobs))) == 1:
            self._open.append(_Trial(order, event, jobs, situations.pop(), sum(job.tries for job in jobs), seen_until))

    def _watching(self, event: events.Watching) -> None:
        seen_until, still_open = self.world.coverage.watched_until("jobs", "processes"), []
        for trial in self._open:
            if seen_until <= trial.order.ended_at:
                still_open.append(trial)
            elif trial.order.answer and self._is_alone(trial):
                trial.took_effect, trial.until = all(in_effect(trial.command.verb, it) for it in trial.jobs), seen_until
                if not (trial.took_effect or self.is_late(trial.order.ended_at, seen_until, "effect_time")):
                    still_open.append(trial)
                elif _is_fair(trial):
                    self._close(trial, event)
        self._open[:] = still_open

    def _is_alone(self, trial: _Trial) -> bool:
        """Tells whether no other command may have acted on the jobs meanwhile."""
        others = (order for job in trial.jobs for order in job.orders if order is not trial.order)
        return all(it.answer and it.ended_at < trial.seen_until for it in others if it.verb != "depend")

    def _close(self, trial: _Trial, now: events.Watching) -> None:
        if self.stands(self._breach_of(trial)):
            like_trials = self._closed.setdefault((trial.command.verb, trial.situation), {})
            for other in (it for it in like_trials.values() if it.command.by != trial.command.by):
                self._compare(other, trial, now)
            like_trials[str(trial)] = trial

    def _compare(self, first: _Trial, second: _Trial, now: events.Watching) -> None:
        assert first.order.answer and second.order.answer
        self.triggered += 1
        subject = f"{first.command.verb} of a {' '.join([str(first.situation.state), *first.situation.traits])} job"
        jobs = [*first.command.jobs, *second.command.jobs]
        breach = Breach("selectors-differ", subject, first.order.sent_at, second.until, jobs, detail=subject)
        evidence: list[events.Event] = [first.command, first.order.answer, second.command, second.order.answer]
        if first.order.answer.reply == second.order.answer.reply:
            if first.took_effect == second.took_effect:
                return
            # A difference of effect may be only one of speed, which a stall would explain.
            breach.margin_s, evidence = self.world.limits["effect_time"] / 2, [*evidence, now]
        self.report(breach, f"is {first}, but {second}", evidence, ("commands", "faults", "witnesses", "processes"))

    def _breach_of(self, trial: _Trial) -> Breach:
        """A trial that has an excuse says nothing about its selector."""
        return Breach("command-trial", "", trial.order.sent_at, trial.until, hosts=self.world.services.agents)


def _situation(job: Job) -> _Situation:
    return _Situation(tuple(sorted(job.traits)), job.state, job.process_state)


def _is_fair(trial: _Trial) -> bool:
    """Tells whether the jobs were really as they were shown, and did not change by themselves meanwhile."""
    verb, before = trial.command.verb, trial.situation
    if verb != "release" and sum(job.tries for job in trial.jobs) != trial.tries:
        return False
    if trial.took_effect:
        return verb != "cancel" or all(job.state in ("cancelled", before.state) for job in trial.jobs)
    return all(job.process_state == before.process and job.state in (before.state, "suspended") for job in trial.jobs)
