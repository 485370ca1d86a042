"""The queue, which follows each job from its submission to its end, and knows which jobs are ready to run."""

from collections import OrderedDict
from typing import NamedTuple

from .. import api
from ..rpc import Refused
from ..settings import Settings
from .jobs import FINISHED, Job, JobTable
from .policies import Policies


class Shape(NamedTuple):
    """What a job needs from a slot. Jobs of one shape fit the same slots, so placement checks only the first job."""

    rank: int
    user: str
    host: str | None
    local: bool
    spans: int


class Queue:
    def __init__(self, jobs: JobTable, settings: Settings, policies: Policies, now: float) -> None:
        self.jobs = jobs
        self._settings = settings
        self._policies = policies
        self._dependencies = policies.dependencies()
        self._ready: dict[Shape, OrderedDict[Job, None]] = {}
        self._backing_off: dict[Job, float] = {}
        for job in jobs:
            if job.progress.state not in FINISHED:
                self._admit(job, now)

    def submit(self, spec: api.Submit, now: float) -> api.Submitted:
        self._check_awaited(spec.after)
        cluster, jobs = self.jobs.add_cluster(spec)
        for job in jobs:
            self._admit(job, now)
        return api.Submitted(cluster, [job.id for job in jobs])

    def depend(self, command: api.Depend) -> None:
        job = self.jobs.get(command.job)
        if not job or job.progress.attempts or job.progress.state in FINISHED:
            raise Refused(f"there is no job {command.job} that has yet to start")
        self._check_awaited(command.after)
        if self._policies.leads_to(self.jobs, command.after, job):
            raise Refused(f"job {job.id} would wait for itself")
        known = set(job.after)
        added = [job_id for job_id in dict.fromkeys(command.after) if job_id not in known]
        job.progress.also_after += added
        self._await(job, added)
        self._changed(job)

    def control(self, command: api.ControlJobs) -> list[Job]:
        changed = [job for job in self.jobs.select(command) if self._policies.control_job(job, command)]
        if not changed:
            raise Refused(f"{command.by} {command.target} has no job to {command.action}")
        for job in changed:
            self._backing_off.pop(job, None)
            self._changed(job)
        return changed

    def has_ready(self) -> bool:
        return bool(self._ready)

    def ready_by_rank(self) -> list[tuple[Shape, OrderedDict[Job, None]]]:
        return sorted(self._ready.items(), key=lambda entry: -entry[0].rank)

    def start(self, job: Job, hosts: list[str]) -> None:
        job.progress.state = "running"
        job.progress.attempts.append(api.Attempt(hosts))
        self._changed(job)

    def preempt(self, job: Job) -> None:
        job.progress.state, job.progress.ending_as = "queued", "preempted"
        self._changed(job)

    def evict(self, job: Job) -> None:
        """Evicts a job whose host is leaving the pool. The job is treated as if the host were lost."""
        progress = job.progress
        if progress.state in ("running", "suspended"):
            again: api.JobState = "held" if progress.state == "suspended" else "queued"
            progress.state, progress.ending_as = again if job.spec.rerun else "cancelled", "evicted"
            self._changed(job)

    def end_on_host(self, job: Job, host: str, outcome: api.Outcome, now: float) -> None:
        """Records that the job's attempt has ended on one host.

        The attempt is over when it has ended on all its hosts. Its outcome is the first failure, if there is any.
        """
        job.progress.ended_on[host] = outcome
        if job.live_hosts:
            self.jobs.save(job)
            return
        outcomes, job.progress.ended_on = job.progress.ended_on.values(), {}
        self._end_attempt(job, next((it for it in outcomes if it != "succeeded"), "succeeded"), now)

    def _end_attempt(self, job: Job, outcome: api.Outcome, now: float) -> None:
        progress = job.progress
        if outcome == "succeeded" or outcome == "failed":
            if progress.state != "cancelled":
                progress.state = outcome
        elif progress.ending_as:
            outcome = progress.ending_as
        else:
            progress.failures_in_a_row += self._policies.counts_as_failure(outcome)
            # If a job spans hosts, its other parts may have started even though one launch failed.
            may_rerun = job.spec.rerun or (outcome == "launch-failed" and job.spec.spans == 1)
            if not (may_rerun and self._back_off(job, now)):
                progress.state = "failed"
            else:
                # A job that its user has suspended must not start again by itself.
                progress.state = "held" if progress.state == "suspended" else "queued"
        progress.attempts[-1].outcome = outcome
        progress.ending_as = None
        self._changed(job)

    def end_backoffs(self, now: float) -> None:
        for job in [job for job, until in self._backing_off.items() if until <= now]:
            del self._backing_off[job]
            self._update_readiness(job)

    def _check_awaited(self, ids: list[str]) -> None:
        for job_id in ids:
            found = self.jobs.get(job_id)
            if not found:
                raise Refused(f"there is no job {job_id} to wait for")
            if found.progress.state in ("failed", "cancelled"):
                raise Refused(f"job {job_id} can no longer succeed")

    def _await(self, job: Job, ids: list[str]) -> None:
        predecessors = (self.jobs.get(job_id) for job_id in dict.fromkeys(ids))
        if unmet := [found.id for found in predecessors if found and found.progress.state != "succeeded"]:
            self._dependencies.add(job, unmet)

    def _admit(self, job: Job, now: float) -> None:
        self._await(job, job.after)
        if job.progress.failures_in_a_row:
            # Times are not saved, so a backoff starts from the beginning after a restart.
            self._back_off(job, now)
        self._update_readiness(job)

    def _back_off(self, job: Job, now: float) -> bool:
        delay = self._policies.retry_delay(job.progress.failures_in_a_row, self._settings)
        if delay:
            self._backing_off[job] = now + delay
        return delay is not None

    def _changed(self, job: Job) -> None:
        """Saves the job. If the job has ended, frees or cancels the jobs that wait for it."""
        changed = [job]
        while changed:
            job = changed.pop()
            self.jobs.save(job)
            self._update_readiness(job)
            if job.progress.state == "succeeded":
                for freed in self._dependencies.meet(job):
                    self._update_readiness(freed)
            elif job.progress.state in FINISHED:
                for doomed in self._dependencies.doom(job):
                    if doomed.progress.state not in FINISHED:
                        doomed.progress.state = "cancelled"
                        changed.append(doomed)

    def _update_readiness(self, job: Job) -> None:
        shape = Shape(job.spec.rank, job.spec.user, job.spec.host, job.spec.local, job.spec.spans)
        waits = job.live_attempt or job in self._backing_off or self._dependencies.blocks(job)
        if job.progress.state == "queued" and not waits:
            self._ready.setdefault(shape, OrderedDict())[job] = None
        elif shape in self._ready:
            self._ready[shape].pop(job, None)
            if not self._ready[shape]:
                del self._ready[shape]
