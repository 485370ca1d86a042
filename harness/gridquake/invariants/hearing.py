"""Weighs each breach that a rule reports. A breach is excused, is not judged, or becomes a case."""

from collections.abc import Sequence
from math import inf
from typing import get_args

from gridquake.history import events
from gridquake.history.events import Aspect, Event
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import Breach
from gridquake.invariants.cases import Case
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.excuses.excuse import aftermath_s
from gridquake.invariants.excuses.ledger import Ledger, Weighing
from gridquake.invariants.results import Excused
from gridquake.invariants.world import World

# Of the excused breaches, and of each invariant's breaches that were not judged.
_MOST_LISTED = 100
_MOST_NAMED = 20
# These events end no excuse.
_NO_NEWS = (events.Watching, events.Witnessed, events.Probed, events.ResourcesSeen, events.MachineStalled)


class Hearing:
    def __init__(self, world: World) -> None:
        self._world = world
        self._known = Ledger(world, with_guesses=False)
        self._with_guesses = Ledger(world, with_guesses=True)
        self.excused: dict[tuple[str, str, str], Excused] = {}
        self.not_judged: dict[str, dict[str, Excused]] = {}
        # A rule reports a breach again at every tick. Without news, an excused breach stays excused until this time.
        self._excused_until: dict[tuple[str, str, float], float] = {}

    def subscriptions(self) -> Subscriptions:
        news = [kind for kind in get_args(events.AnyEvent) if kind not in _NO_NEWS]
        forget = While(self._excused_until, lambda _: self._excused_until.clear())
        return dict.fromkeys([*news, "start", "exit"], forget)

    def stands(self, breach: Breach) -> bool:
        return self._known.weigh(breach).overrun_s > 0

    def deadline(self, breach: Breach) -> float:
        """Returns when the breach will be proven, if nothing changes. Stalls of the test machine put that off."""
        weighing = self._known.weigh(breach)
        if abs(weighing.overrun_s) == inf or breach.limits is None:
            return breach.since + breach.proof_lag_s if weighing.overrun_s > 0 else -inf
        stalled_s = self._world.coverage.lost_s(self._stalls_since(weighing), breach.until)
        return breach.until - weighing.overrun_s + stalled_s + breach.proof_lag_s

    def hear(
        self,
        invariant: str,
        breach: Breach,
        message: str,
        evidence: Sequence[Event],
        needs: tuple[Aspect, ...],
        weight: float | None,
    ) -> Case | None:
        same = breach.kind, breach.subject, breach.since
        if breach.until <= self._excused_until.get(same, -inf):
            return None
        if (weighing := self._known.weigh(breach)).overrun_s <= 0:
            if breach.limits:
                self._excused_until[same] = breach.until - weighing.overrun_s
            key = invariant, breach.subject, weighing.name
            if weighing.excuse and (key in self.excused or len(self.excused) < _MOST_LISTED):
                self.excused[key] = _note(invariant, breach, message, weighing)
            return None
        if (weighing := self._with_guesses.weigh(breach)).overrun_s <= 0:
            if len(notes := self.not_judged.setdefault(invariant, {})) < _MOST_LISTED:
                notes[breach.subject] = _note(invariant, breach, message, weighing)
            return None
        # Only the record of the test's own commands and faults shows that there was no excuse.
        needs += ("commands", "faults") if self._with_guesses.could_excuse(breach) else ()
        return self._case(breach, message, sorted(evidence, key=_latest), needs, weight, weighing)

    def _case(
        self,
        breach: Breach,
        message: str,
        evidence: list[Event],
        needs: tuple[Aspect, ...],
        weight: float | None,
        weighing: Weighing,
    ) -> Case:
        world, excuse, overrun_s, spare_s = self._world, weighing.excuse, weighing.overrun_s, 0.0
        limits = [name for name in breach.limits or () if world.limits[name] or len(breach.limits or ()) == 1]
        remarks = [", ".join(f"{name} is {show_amount(world.limits[name], 'seconds')}" for name in limits)]
        if breach.limits is None:
            since, stalls_since = evidence[0].latest, max(evidence[0].earliest, breach.since - aftermath_s(world))
            until = max(since, *(event.earliest for event in evidence))
            overrun_s = min(overrun_s, inf if breach.margin_s is None else breach.margin_s)
            remarks.append(excuse.reason if excuse else "")
        else:
            since, until, stalls_since = weighing.counted_from, breach.until, self._stalls_since(weighing)
            # With no time allowed and nothing to recover from, no stall can explain the breach.
            spare_s, overrun_s = overrun_s, overrun_s if limits or excuse else inf
            if excuse:
                counted = "" if excuse.lacks_s else f"that time is counted from {since:.2f} s, because "
                remarks.append(counted + excuse.reason)
        if excuse and excuse.evidence and excuse.evidence not in evidence:
            evidence = sorted([excuse.evidence, *evidence], key=_latest)
        is_on_any_agent = breach.hosts is world.services.agents
        return Case(
            subject=breach.subject,
            message="; ".join(filter(None, [message, *remarks])),
            evidence=evidence,
            needs=needs,
            since=since,
            until=until,
            spare_s=spare_s,
            overrun_s=overrun_s,
            stalls_since=stalls_since,
            weight=spare_s if weight is None else weight,
            kind=breach.kind,
            detail=breach.detail or breach.daemon or "",
            jobs=breach.jobs[:_MOST_NAMED],
            hosts=() if is_on_any_agent else breach.hosts,
            limits=limits or breach.judged_by,
        )

    def _stalls_since(self, weighing: Weighing) -> float:
        """A stall also holds up the recovery from a fault."""
        return weighing.counted_from - (self._world.limits["recovery_time"] if weighing.excuse else 0)


def _note(invariant: str, breach: Breach, message: str, weighing: Weighing) -> Excused:
    assert weighing.excuse
    return Excused(invariant, breach.subject, message, weighing.name, weighing.excuse.reason, breach.until)


def _latest(event: Event) -> float:
    return event.latest
