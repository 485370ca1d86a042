"""What every invariant has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from gridquake.history.events import Aspect, Event
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.world import World

__all__ = ["Invariant", "Subscriptions", "Suspicion", "While"]


@dataclass(frozen=True)
class Suspicion:
    """A promise that is broken, provided that the evidence for its period turns out whole."""

    subject: str
    message: str
    # In order. The period runs from the first event to the last.
    evidence: list[Event]
    # The aspects whose silence during the period the case rests on.
    needs: tuple[Aspect, ...]
    # By how many seconds a deadline was missed: a stall of the test machine could explain that many.
    overrun_s: float | None
    # How bad it is, beside the same invariant's other cases.
    weight: float


class Invariant(ABC):
    name: ClassVar[str]
    promise: ClassVar[str]
    # What must be observed to test it. Any one of the alternatives will do.
    needs: ClassVar[tuple[tuple[Aspect, ...], ...]]
    # The limits without which there is no promise to test.
    limits: ClassVar[tuple[str, ...]] = ()
    # Whether other people's jobs or commands could explain what it would take for a violation.
    needs_sole_use: ClassVar[bool] = False
    # The situation that puts it to the test.
    trigger: ClassVar[str]
    # For a project's own: the exception that stopped it.
    broken_down = ""
    # Whether it may look for jobs that have ended other than by name, so that none may be forgotten.
    needs_every_job: ClassVar[bool] = False

    def __init__(self, world: World) -> None:
        self.world = world
        self.triggered = 0
        self.suspicions: dict[str, list[Suspicion]] = {}

    @abstractmethod
    def subscriptions(self) -> Subscriptions:
        """The handler for each type of event. The world has already seen the event."""

    def more_subscriptions(self) -> Iterable[Subscriptions]:
        """For one with several handlers for a type."""
        return ()

    def deadlines(self) -> Iterable[float]:
        """The moments at which promises that are running now will be kept or broken."""
        return ()

    def forget_old(self) -> None:  # noqa: B027
        """For a log, which may tell of millions of jobs: drops what it knows of all but the newest."""

    def forget(self, jobs: set[str]) -> None:  # noqa: B027
        """These have ended, and are gone from the world. If one comes up again, the judging starts over."""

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
        """Keeps two cases a subject: the first, and the strongest since."""
        ordered = sorted(evidence, key=lambda event: event.latest)
        if not ordered:
            raise ValueError("a suspicion needs at least one event as its evidence")
        kept = self.suspicions.setdefault(subject, [])
        weight = (overrun_s or 0) if weight is None else weight
        if len(kept) < 2 or weight >= kept[1].weight:
            kept[1:] = [Suspicion(subject, message, ordered, needs, overrun_s, weight)]
            # The judge prefers the later of the two.
            kept.sort(key=lambda case: case.weight)

    @classmethod
    def lacking(cls, seen: Iterable[Aspect]) -> list[Aspect]:
        """The least that would have to be observed as well."""
        have = set(seen)
        return min(([aspect for aspect in needs if aspect not in have] for needs in cls.needs), key=len)
