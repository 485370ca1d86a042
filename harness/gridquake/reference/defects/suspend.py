"""After Red Hat bug 862550: local jobs took another path, which did not know about suspension."""

from .. import api
from ..master.jobs import Job
from ..master.policies import control_job


def _is_unknown(job: Job, command: api.ControlJobs) -> bool:
    return job.spec.local and command.action in ("suspend", "continue")


def fail_on_unknown_action(job: Job, command: api.ControlJobs) -> bool:
    """The bug as it was reported."""
    if _is_unknown(job, command):
        raise NotImplementedError(f"unknown action {command.action} for a local job")
    return control_job(job, command)


def ignore_unknown_action(job: Job, command: api.ControlJobs) -> bool:
    """The bug after its first fix: searches leave local jobs out, but a job named by id still counts."""
    if _is_unknown(job, command):
        return command.by == "job"
    return control_job(job, command)
