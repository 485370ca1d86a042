"""After "fetchwork vs. claim_worklife" on condor-users: an idle claim refused backfill for an hour."""

from ..master.hosts import Claim
from ..settings import Settings


def wait_out_the_work_life(claim: Claim, settings: Settings) -> float:
    return settings.claim_work_life_s if claim.job.spec.keep_claim else 0.0
