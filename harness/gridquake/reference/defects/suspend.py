"""Defects in suspending local jobs. In Red Hat bug 862550, the code for local jobs did not know about suspension."""

from .. import api
from ..master.jobs import Job
from ..master.policies import control_job


def _is_unknown(job: Job, command: api.ControlJobs) -> bool:
    return job.spec.local and command.action in ("suspend", "continue")


def fail_on_unknown_action(job: Job, command: api.ControlJobs) -> bool:
    """Crashes on a suspend or continue of a local job. This is the bug as it was reported."""
    if _is_unknown(job, command):
        raise NotImplementedError(f"unknown action {command.action} for a local job")
    return control_job(job, command)


def ignore_unknown_action(job: Job, command: api.ControlJobs) -> bool:
    """Ignores a suspend or continue of a local job, as the bug did after its first fix.

    A search leaves local jobs out, but a command that names the job by id is still acknowledged.
    """
    if _is_unknown(job, command):
        return command.by == "job"
    return control_job(job, command)
