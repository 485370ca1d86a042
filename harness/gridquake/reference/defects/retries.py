"""Defects that retry a job for ever, or never."""

from .. import api
from ..master.jobs import Job
from ..master.queue import Queue
from ..settings import Settings


def requeue_at_once(failures: int, settings: Settings) -> float:
    """Requeues with no delay. In Arvados bug 22617, a container was requeued each time that its runner exited."""
    return 0.0


def overlook_failed_launches(outcome: api.Outcome) -> bool:
    """Does not count failed launches. In HTCondor 23.9 too, a job that never ran has used none of its retries."""
    return outcome != "launch-failed"


class ReleasesAtTheCap(Queue):
    def _back_off(self, job: Job, now: float) -> bool:
        if job.progress.failures_in_a_row > self._settings.retry_cap:
            job.progress.failures_in_a_row = 1
        return super()._back_off(job, now)


class ForgetsBackedOffJobs(Queue):
    def end_backoffs(self, now: float) -> None:
        self._backing_off = {job: until for job, until in self._backing_off.items() if until > now}
