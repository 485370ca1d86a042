"""What the built-in rules have in common."""

from collections.abc import Iterable, Sequence
from math import inf
from typing import ClassVar

from gridquake.history.events import Aspect, Event, Witnessed
from gridquake.invariants.base import Invariant
from gridquake.invariants.breach import Breach, Kind
from gridquake.invariants.hearing import Hearing
from gridquake.invariants.model.attempts import Kill
from gridquake.invariants.world import World


class Rule(Invariant):
    # Whether a scheduler's own logs show enough to judge the rule.
    judges_logs: ClassVar[bool] = False
    # Whether any fault puts the rule to the test, if a job is running at that time.
    is_tested_by_faults: ClassVar[bool] = False

    def __init__(self, world: World, hearing: Hearing) -> None:
        super().__init__(world)
        self._hearing = hearing
        # Tells whether a breach would stand, without accusing anybody.
        self.stands = hearing.stands
        self.begin()

    def begin(self) -> None:
        """Sets up what the rule remembers."""

    def pending(self, now: float) -> Iterable[Breach]:
        """Returns the breaches that will come about if nothing changes. A run goes on until these are decided."""
        return ()

    def is_late(self, since: float, until: float, limit: str) -> bool:
        """Tells whether a breach is worth reporting. Most promises are kept without any excuse."""
        return until - since > self.world.limits[limit]

    def report(
        self,
        breach: Breach,
        message: str,
        evidence: Sequence[Event],
        needs: tuple[Aspect, ...] = (),
        weight: float | None = None,
    ) -> None:
        """`needs` names the aspects whose silence the breach rests on."""
        if case := self._hearing.hear(self.name, breach, message, evidence, needs, weight):
            self.cases.add(case)

    def killing(self, kind: Kind, subject: str, kill: Kill) -> Breach:
        breach = Breach(kind, subject, kill.gone.earliest, kill.gone.latest, [kill.job.name], kill.hosts)
        breach.proof_lag_s = kill.gone.latest - kill.gone.earliest + self.world.attempts.wait_s
        return self._of_an_ending(breach, kill.start)

    def result_thrown_away(self, start: Witnessed, good_exit: Witnessed, until: float) -> Breach:
        breach = Breach("result-thrown-away", f"job {start.job}", good_exit.earliest, until, [start.job], [start.host])
        return self._of_an_ending(breach, start, good_exit)

    def _of_an_ending(self, breach: Breach, *remembered: Event) -> Breach:
        # To a scheduler, a stall of the test machine is an outage too.
        outage_s = self.world.limits["outage_time"]
        breach.margin_s = outage_s if 0 < outage_s < inf else self.world.limits["effect_time"]
        breach.remembered, breach.judged_by = remembered, ("outage_time",)
        return breach
