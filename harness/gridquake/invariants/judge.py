"""Feeds a history to every invariant, and decides which suspicions the evidence bears out."""

from collections.abc import Iterator
from math import inf
from typing import Literal, cast

from msgspec import Struct

from gridquake.history.events import AnyEvent, Ended, Event
from gridquake.history.jsonl import Header
from gridquake.invariants import INVARIANTS
from gridquake.invariants.base import Invariant, Suspicion
from gridquake.invariants.dispatch import Dispatcher
from gridquake.invariants.world import World


class Violation(Struct):
    invariant: str
    promise: str
    subject: str
    message: str
    evidence: list[AnyEvent]
    # What is known of it in the stock build, and why the user has accepted it.
    stock: str = ""
    accepted: str = ""
    # For one found in a log: the built-in scenarios that try the same thing in a test cluster.
    scenarios: list[str] = []
    # Which way the invariant was broken. It is empty for a project's own invariant, and in results of older releases.
    kind: str = ""
    # The jobs and hosts that the violation is about, and the limits that it was judged by.
    jobs: list[str] = []
    hosts: list[str] = []
    limits: list[str] = []


class Excused(Struct):
    """Something that would have been a violation, and the reason why it is not."""

    invariant: str
    subject: str
    message: str
    # The name of the excuse in the ledger, and what it was in this run.
    excuse: str
    reason: str
    # When it happened, in seconds on the history's clock.
    at: float


class Finding(Struct, omit_defaults=True):
    """One invariant's answer. `doubtful` is a broken promise that the evidence cannot pin on the scheduler."""

    invariant: str
    status: Literal["violated", "doubtful", "held", "untested"]
    triggered: int = 0
    reason: str = ""


class Judge(Dispatcher):
    def __init__(self, header: Header) -> None:
        super().__init__()
        self.world = World(header)
        self._invariants = {
            name: invariant(self.world) for name, invariant in INVARIANTS.items() if not self._ruled_out(invariant)
        }
        # Those with a suspicion are looked for at every turn of a live run.
        self._suspicions = [invariant.suspicions for invariant in self._invariants.values()]
        self.subscribe(self.world.subscriptions())
        for invariant in self._invariants.values():
            for subscriptions in (invariant.subscriptions(), *invariant.more_subscriptions()):
                self.subscribe(subscriptions)
        self.subscribe({Ended: self._own_up})

    def forget_ended_jobs(self) -> None:
        """For a history that can be read again: whatever would then need one of them raises Forgotten."""
        invariants = self._invariants.values()
        if not any(it.needs_every_job for it in invariants) and (jobs := self.world.forget_ended_jobs()):
            for invariant in invariants:
                invariant.forget(jobs)

    def forget_old(self) -> None:
        self.world.forget_old()
        for invariant in self._invariants.values():
            invariant.forget_old()

    def last_deadline(self) -> float:
        """How long to go on watching, for every promise that is running now to be kept or broken."""
        seen = self.world.coverage.aspects()
        testable = (invariant for invariant in self._invariants.values() if not invariant.lacking(seen))
        deadlines = (deadline for invariant in testable for deadline in invariant.deadlines())
        return max((deadline for deadline in deadlines if deadline < inf), default=-inf)

    def has_suspicions(self) -> bool:
        return any(self._suspicions)

    def violations(self) -> list[Violation]:
        return [
            Violation(
                invariant.name, invariant.promise, case.subject, case.message, cast(list[AnyEvent], case.evidence)
            )
            for invariant in self._invariants.values()
            if invariant.suspicions
            for case, doubt in sorted(self._cases(invariant), key=lambda case: -case[0].weight)
            if not doubt
        ]

    def suspects(self, name: str, event: Event) -> bool:
        """Whether this event, the latest, has put the invariant in question."""
        kept = self._invariants[name].suspicions.values() if name in self._invariants else ()
        return any(case.evidence[-1] is event for cases in kept for case in cases)

    def findings(self) -> list[Finding]:
        return [self._finding(name) for name in INVARIANTS]

    def _own_up(self, end: Ended) -> None:
        """However the run ended, its judging ends in an error if an invariant has failed."""
        if failure := next((it.broken_down for it in self._invariants.values() if it.broken_down), ""):
            end.how, end.reason = "error", failure

    def _finding(self, name: str) -> Finding:
        if reason := self._ruled_out(INVARIANTS[name]):
            return Finding(name, "untested", reason=reason)
        invariant = self._invariants[name]
        triggered, cases = invariant.times_triggered(), list(self._cases(invariant))
        if any(not doubt for _, doubt in cases):
            return Finding(name, "violated", triggered)
        if invariant.broken_down:
            return Finding(name, "untested", reason=invariant.broken_down)
        if cases:
            case, doubt = cases[0]
            return Finding(name, "doubtful", triggered, f"{case.subject} {case.message}, but {doubt}")
        if lacking := invariant.lacking(self.world.coverage.aspects()):
            return Finding(name, "untested", reason=f"there is no record of {' or '.join(lacking)}")
        if not triggered:
            return Finding(name, "untested", reason=f"it needs {invariant.trigger}")
        return Finding(name, "held", triggered)

    def _cases(self, invariant: Invariant) -> Iterator[tuple[Suspicion, str]]:
        """For each subject, its best case and what is doubtful about it, if anything."""
        for suspicions in invariant.suspicions.values():
            weighed = [(suspicion, self._doubt(suspicion)) for suspicion in reversed(suspicions)]
            yield min(weighed, key=lambda case: bool(case[1]))

    def _doubt(self, suspicion: Suspicion) -> str:
        coverage = self.world.coverage
        since = suspicion.evidence[0].latest
        until = max(since, *(event.earliest for event in suspicion.evidence))
        for aspect in suspicion.needs:
            # A log covers whatever lies between two of its own lines.
            if not (self.world.from_logs or coverage.covers(aspect, since, until)):
                return f"the record of {aspect} does not cover that time"
        if suspicion.overrun_s is not None:
            stalled_s = coverage.stalled_s(suspicion.evidence[0].earliest, suspicion.evidence[-1].latest)
            if stalled_s >= suspicion.overrun_s:
                return f"for {stalled_s:.2f} s of that, {coverage.stall_cause}"
        return ""

    def _ruled_out(self, invariant: type[Invariant]) -> str:
        if invariant.needs_sole_use and self.world.shared:
            return "other people's jobs and commands would count against it"
        unpromised = [limit for limit in invariant.limits if self.world.limits[limit] == inf]
        return f"the scheduler promises no {unpromised[0]}" if unpromised else ""
