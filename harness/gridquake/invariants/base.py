"""What every invariant has in common, whether it is built in or a project's own."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from math import inf
from typing import ClassVar

from gridquake.history.events import Aspect, Event
from gridquake.invariants.cases import Case, Cases
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.world import World


class Invariant(ABC):
    name: ClassVar[str]
    promise: ClassVar[str]
    # What must be observed to test the invariant. Any one of the alternatives will do.
    needs: ClassVar[tuple[tuple[Aspect, ...], ...]]
    # The limits without which there is no promise to test.
    limits: ClassVar[tuple[str, ...]] = ()
    # Whether other people's jobs or commands could look like a violation.
    needs_sole_use: ClassVar[bool] = False
    # The situation that puts the invariant to the test.
    trigger: ClassVar[str]
    # For a project's own invariant: the exception that stopped it.
    broken_down = ""
    # Whether the invariant may go through the jobs that have ended, so that no job may be forgotten.
    needs_every_job: ClassVar[bool] = False

    def __init__(self, world: World) -> None:
        self.world = world
        self.triggered = 0
        self.cases = Cases()

    @abstractmethod
    def subscriptions(self) -> Subscriptions:
        """Returns the handler for each type of event. The world has already seen the event when a handler gets it."""

    def more_subscriptions(self) -> Iterable[Subscriptions]:
        """Returns further handlers, for an invariant that has several for one type of event."""
        return ()

    def deadlines(self) -> Iterable[float]:
        """Returns the moments at which the promises that are running now will be kept or broken."""
        return ()

    def forget(self, jobs: set[str]) -> None:  # noqa: B027
        """Drops what is known of these old jobs, which the world has forgotten."""

    def times_triggered(self) -> int:
        return self.triggered

    def suspect(
        self,
        subject: str,
        message: str,
        evidence: Iterable[Event],
        needs: tuple[Aspect, ...],
        overrun_s: float | None = None,
        weight: float | None = None,
    ) -> None:
        """Accuses the scheduler directly. The built-in rules report breaches instead, which may be excused."""
        if not (ordered := sorted(evidence, key=lambda event: event.latest)):
            raise ValueError("a suspicion needs at least one event as its evidence")
        jobs, hosts = ([it for event in ordered if (it := getattr(event, key, None))] for key in ("job", "host"))
        case = Case(
            subject=subject,
            message=message,
            evidence=ordered,
            needs=needs,
            since=ordered[0].latest,
            until=max(ordered[0].latest, *(event.earliest for event in ordered)),
            overrun_s=inf if overrun_s is None else overrun_s,
            stalls_since=ordered[0].earliest,
            weight=(overrun_s or 0) if weight is None else weight,
            jobs=[*dict.fromkeys(jobs)],
            hosts={*hosts},
            limits=self.limits,
        )
        self.cases.add(case)

    @classmethod
    def lacking(cls, seen: Iterable[Aspect]) -> list[Aspect]:
        """Returns the fewest aspects that would have to be observed as well."""
        have = set(seen)
        return min(([aspect for aspect in needs if aspect not in have] for needs in cls.needs), key=len)
