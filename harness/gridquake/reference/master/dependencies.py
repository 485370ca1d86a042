"""Tracks which jobs wait for which other jobs. Each dependency is stored once and visited once."""

from collections import defaultdict
from collections.abc import Collection

from .jobs import Job, JobTable


class Dependencies:
    def __init__(self) -> None:
        self._waiters: defaultdict[str, list[Job]] = defaultdict(list)
        self._unmet: dict[Job, int] = {}

    def add(self, job: Job, unfinished: Collection[str]) -> None:
        self._unmet[job] = self._unmet.get(job, 0) + len(unfinished)
        for predecessor in unfinished:
            self._waiters[predecessor].append(job)

    def blocks(self, job: Job) -> bool:
        return job in self._unmet

    def meet(self, predecessor: Job) -> list[Job]:
        """Records a success, and returns the jobs that waited for nothing else."""
        freed = []
        for job in self._waiters.pop(predecessor.id, ()):
            self._unmet[job] -= 1
            if not self._unmet[job]:
                del self._unmet[job]
                freed.append(job)
        return freed

    def doom(self, predecessor: Job) -> list[Job]:
        """Records a failure, and returns the jobs that can now never run."""
        return self._waiters.pop(predecessor.id, [])


def leads_to(jobs: JobTable, ids: list[str], goal: Job) -> bool:
    """Returns whether any of these jobs is the goal, or waits for the goal directly or indirectly."""
    seen, ahead = set(ids), list(ids)
    while ahead and goal.id not in seen:
        if job := jobs.get(ahead.pop()):
            ahead += (new := [job_id for job_id in job.after if job_id not in seen])
            seen.update(new)
    return goal.id in seen
