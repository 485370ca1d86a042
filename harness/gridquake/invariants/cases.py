"""The accusations that no excuse covers, and whether the evidence bears each of them out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf

from gridquake.history.events import Aspect, Event
from gridquake.invariants.model.coverage import Coverage


@dataclass(frozen=True, kw_only=True)
class Case:
    subject: str
    message: str
    # In the order of time.
    evidence: list[Event]
    # The case rests on these aspects having been watched from `since` until `until`.
    needs: tuple[Aspect, ...]
    since: float
    until: float
    # For a promise with a clock: the watching may have begun this much later, and the promise would still be broken.
    spare_s: float = 0.0
    # A stall of the test machine for this many seconds, from `stalls_since` on, could explain the case.
    overrun_s: float = inf
    stalls_since: float
    # How bad the case is, beside the other cases of its invariant.
    weight: float
    kind: str = ""
    detail: str = ""
    jobs: Sequence[str] = ()
    hosts: Collection[str] = ()
    limits: Sequence[str] = ()

    def gap(self, coverage: Coverage) -> str:
        """Returns the words for a gap in the records that the case rests on, if there is one."""
        for aspect in self.needs:
            if not coverage.covers(aspect, self.since + self.spare_s, self.until):
                return f"the record of {aspect} does not cover that time"
        return ""

    def stall(self, coverage: Coverage) -> str:
        """Returns the words for a stall of the test machine that could explain the case, if there is one."""
        stalled_s = coverage.lost_s(self.stalls_since, self.evidence[-1].latest) if self.overrun_s < inf else 0
        is_enough = stalled_s > 0 and stalled_s >= self.overrun_s
        return f"for {stalled_s:.2f} s of that time, {coverage.stall_cause}" if is_enough else ""


class Cases(dict[str, list[Case]]):
    """Keeps two cases for each subject: the first, and the strongest since. The stronger of the two comes last."""

    def add(self, case: Case) -> None:
        kept = self.setdefault(case.subject, [])
        if len(kept) < 2 or case.weight >= kept[1].weight:
            kept[1:] = [case]
            kept.sort(key=lambda it: it.weight)
