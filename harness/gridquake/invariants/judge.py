"""Feeds a history to the model and to every invariant, and gives each invariant's answer."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple, cast

from gridquake.history.events import AnyEvent, Ended, Event, FaultChecked
from gridquake.history.jsonl import Header
from gridquake.invariants.base import Invariant
from gridquake.invariants.cases import Case
from gridquake.invariants.dispatch import Dispatcher
from gridquake.invariants.hearing import Hearing
from gridquake.invariants.results import Excused, Finding, Violation
from gridquake.invariants.rules import INVARIANTS
from gridquake.invariants.rules.rule import Rule
from gridquake.invariants.world import World


class _Doubted(NamedTuple):
    case: Case
    # Each is empty, or says why the case may not be the scheduler's fault.
    gap: str
    stall: str

    @property
    def doubt(self) -> str:
        return self.gap or self.stall


class Judge(Dispatcher):
    def __init__(self, header: Header) -> None:
        super().__init__()
        self.world = world = World(header)
        self._hearing = hearing = Hearing(world)
        self._invariants = {
            name: kind(world, hearing) if issubclass(kind, Rule) else kind(world)
            for name, kind in INVARIANTS.items()
            if not self._ruled_out(kind)
        }
        self._rules = [it for it in self._invariants.values() if isinstance(it, Rule)]
        # A live run looks for cases at every turn.
        self._cases = [invariant.cases for invariant in self._invariants.values()]
        for subscriptions in (*world.subscriptions(), hearing.subscriptions()):
            self.subscribe(subscriptions)
        for invariant in self._invariants.values():
            if not (world.from_logs and isinstance(invariant, Rule) and not invariant.judges_logs):
                for subscriptions in (invariant.subscriptions(), *invariant.more_subscriptions()):
                    self.subscribe(subscriptions)
        self.subscribe({FaultChecked: self._fault_checked, Ended: self._own_up})

    def forget_old_jobs(self) -> None:
        """Keeps memory from growing. If a history mentions a forgotten job again, that raises Forgotten."""
        invariants = self._invariants.values()
        may_forget = self.world.from_logs or not any(it.needs_every_job for it in invariants)
        if may_forget and (jobs := self.world.jobs.forget_old()):
            for invariant in invariants:
                invariant.forget(jobs)

    def last_deadline(self, now: float) -> float:
        """Returns how long to go on watching, so that every promise that is running now is kept or broken."""
        seen, deadlines = self.world.coverage.aspects(), [-inf]
        for invariant in (it for it in self._invariants.values() if not it.lacking(seen)):
            deadlines += invariant.deadlines()
            proven = {it.case.subject for it in self._best_cases(invariant) if not it.doubt}
            pending = invariant.pending(now) if isinstance(invariant, Rule) else ()
            deadlines += (self._hearing.deadline(breach) for breach in pending if breach.subject not in proven)
        return max(deadline for deadline in deadlines if deadline < inf)

    def has_cases(self) -> bool:
        return any(self._cases)

    def violations(self) -> list[Violation]:
        return [
            _violation(invariant, it.case)
            for invariant in self._invariants.values()
            if invariant.cases
            for it in sorted(self._best_cases(invariant), key=lambda it: -it.case.weight)
            if not it.doubt
        ]

    def excused(self) -> list[Excused]:
        return [it for it in self._hearing.excused.values() if self._is_unaccused(it)]

    def not_judged(self) -> list[Excused]:
        return [it for its in self._hearing.not_judged.values() for it in its.values() if self._is_unaccused(it)]

    def suspects(self, name: str, event: Event) -> bool:
        """Tells whether this event, which is the latest, has made a case against the invariant."""
        kept = self._invariants[name].cases.values() if name in self._invariants else ()
        return any(case.evidence[-1] is event for cases in kept for case in cases)

    def findings(self) -> list[Finding]:
        return [self._finding(name) for name in INVARIANTS]

    def _fault_checked(self, event: FaultChecked) -> None:
        if event.took_effect and any(job.processes for job in self.world.jobs.on_hosts()):
            for rule in self._rules:
                rule.triggered += rule.is_tested_by_faults

    def _own_up(self, end: Ended) -> None:
        """However the run ended, its judging ends in an error if an invariant has failed."""
        if failure := next((it.broken_down for it in self._invariants.values() if it.broken_down), ""):
            end.how, end.reason = "error", failure

    def _finding(self, name: str) -> Finding:
        if reason := self._ruled_out(INVARIANTS[name]):
            return Finding(name, "untested", reason=reason)
        invariant = self._invariants[name]
        triggered, cases = invariant.times_triggered(), list(self._best_cases(invariant))
        if any(not it.doubt for it in cases):
            return Finding(name, "violated", max(triggered, 1))
        if invariant.broken_down:
            return Finding(name, "untested", reason=invariant.broken_down)
        if cases:
            reason = f"{cases[0].case.subject} {cases[0].case.message}, but {cases[0].doubt}"
            return Finding(name, "doubtful", triggered, reason, is_stalled=not any(it.gap for it in cases))
        for it in self._hearing.not_judged.get(name, {}).values():
            return Finding(name, "untested", reason=f"{it.subject} {it.message}, but {it.reason}")
        if lacking := invariant.lacking(self.world.coverage.aspects()):
            return Finding(name, "untested", reason=f"there is no record of {' or '.join(lacking)}")
        if not triggered:
            return Finding(name, "untested", reason=f"it needs {invariant.trigger}")
        return Finding(name, "held", triggered)

    def _best_cases(self, invariant: Invariant) -> Iterator[_Doubted]:
        """Yields one case for each subject: the strongest that is not in doubt, or else the strongest."""
        # A log covers whatever lies between two of its own lines.
        coverage, from_logs = self.world.coverage, self.world.from_logs
        for cases in invariant.cases.values():
            weighed = (_Doubted(it, "" if from_logs else it.gap(coverage), it.stall(coverage)) for it in cases[::-1])
            yield min(weighed, key=lambda it: bool(it.doubt))

    def _is_unaccused(self, note: Excused) -> bool:
        return note.subject not in self._invariants[note.invariant].cases

    def _ruled_out(self, invariant: type[Invariant]) -> str:
        if invariant.needs_sole_use and self.world.shared:
            return "other people's jobs and commands would count against it"
        unpromised = [limit for limit in invariant.limits if self.world.limits[limit] == inf]
        return f"the scheduler promises no {unpromised[0]}" if unpromised else ""


def _violation(invariant: Invariant, case: Case) -> Violation:
    evidence = cast(list[AnyEvent], case.evidence)
    violation = Violation(invariant.name, invariant.promise, case.subject, case.message, evidence)
    violation.kind, violation.detail = case.kind, case.detail
    violation.jobs, violation.hosts = [*case.jobs], sorted(case.hosts)
    violation.limits = [*(case.limits or invariant.limits)]
    return violation
