"""Defects that acknowledge a command but do not carry out all of it."""

from msgspec.structs import replace

from .. import api
from ..master.jobs import Job, JobTable
from ..master.policies import control_job

_LONGEST_LIST = 100


def cancel_only_the_record(job: Job, command: api.ControlJobs) -> bool:
    allowed = control_job(job, command)
    if command.action == "cancel":
        job.progress.ending_as = None
    return allowed


class ReadsAShortList(JobTable):
    def select(self, command: api.ControlJobs) -> list[Job]:
        return super().select(replace(command, target=" ".join(command.target.split()[:_LONGEST_LIST])))
