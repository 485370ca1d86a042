"""Alternative policies that keep every promise. An invariant that accuses one of these variants is wrong."""

from . import api
from .master.jobs import Job
from .master.policies import Policies, control_job
from .rpc import Refused
from .settings import Settings


def _retry_at_once_up_to_the_cap(failures: int, settings: Settings) -> float | None:
    return 0.0 if failures <= settings.retry_cap else None


def _back_off_for_ever(failures: int, settings: Settings) -> float | None:
    return 0.0 if failures <= settings.retry_cap else settings.host_rest_s * failures**2


def _refuse_to_suspend_local_jobs(job: Job, command: api.ControlJobs) -> bool:
    if job.spec.local and command.action == "suspend":
        raise Refused("local jobs cannot be suspended")
    return control_job(job, command)


VARIANTS = {
    "retry-at-once": Policies(retry_delay=_retry_at_once_up_to_the_cap),
    "back-off-for-ever": Policies(retry_delay=_back_off_for_ever),
    "never-keep-claims": Policies(idle_time=lambda claim, settings: 0.0),
    "always-keep-claims": Policies(idle_time=lambda claim, settings: settings.keep_claim_s),
    "refuse-local-suspend": Policies(control_job=_refuse_to_suspend_local_jobs),
}
