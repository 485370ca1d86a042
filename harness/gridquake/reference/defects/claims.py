"""Defects that give a slot to the wrong job, or to no job."""

from collections import OrderedDict

from ..master.hosts import Claim, Host
from ..master.jobs import Job
from ..master.placement import Placement
from ..settings import Settings


def wait_out_the_work_life(claim: Claim, settings: Settings) -> float:
    """Keeps an idle claim for its whole work life.

    In "fetchwork vs. claim_worklife" on condor-users, an idle claim refused backfill for an hour.
    """
    return settings.claim_work_life_s if claim.job.spec.keep_claim else 0.0


class TakesTheNewest(Placement):
    def _next_of(self, ready: OrderedDict[Job, None]) -> Job:
        return next(reversed(ready))


class HandsOnEarly(Placement):
    def _free_slots(self, host: Host) -> int:
        return super()._free_slots(host) + sum(bool(claim.job.progress.ending_as) for claim in host.busy_claims())
