"""A process that is gone, and whose witness recorded no exit, was killed. Something must account for that."""

from collections.abc import Iterator

from gridquake.history import events
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.rules.rule import Rule


class NoNeedlessKill(Rule):
    name = "no-needless-kill"
    promise = "A running job is ended only for a cause."
    needs = (("commands", "faults", "jobs", "witnesses", "processes"),)
    limits = ("effect_time",)
    needs_sole_use = True
    trigger = "a job that runs to its end, or is ended"

    def subscriptions(self) -> Subscriptions:
        return {events.Watching: While(self.world.attempts.new_kills, self._killed)}

    def times_triggered(self) -> int:
        return self.world.attempts.ended

    def pending(self, now: float) -> Iterator[Breach]:
        return (self.killing("kill", f"job {it.job.name}", it) for it in self.world.attempts.possible_kills.values())

    def _killed(self, _: events.Watching) -> None:
        for kill in self.world.attempts.new_kills:
            breach = self.killing("kill", f"job {kill.job.name}", kill)
            self.report(breach, f"was killed on {kill.gone.host}", [kill.start, kill.gone], ("witnesses",))
