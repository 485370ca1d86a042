"""Ways to get dependencies wrong, or to be brought down by them."""

from collections.abc import Collection

from ..master.dependencies import Dependencies
from ..master.jobs import Job, JobTable


class VersionedDependencies(Dependencies):
    """After Grid Engine issue 2842. Publishes a waiter's whole remaining list at each change, and keeps them all."""

    def __init__(self) -> None:
        super().__init__()
        self._versions: dict[Job, list[list[str]]] = {}

    def add(self, job: Job, unfinished: Collection[str]) -> None:
        super().add(job, unfinished)
        self._versions[job] = [[*self._versions.get(job, [[]])[-1], *unfinished]]

    def meet(self, predecessor: Job) -> list[Job]:
        for job in self._waiters.get(predecessor.id, ()):
            remaining = self._versions[job][-1].copy()
            remaining.remove(predecessor.id)
            self._versions[job].append(remaining)
        freed = super().meet(predecessor)
        for job in freed:
            del self._versions[job]
        return freed


def follow_every_path(jobs: JobTable, ids: list[str], goal: Job) -> bool:
    """Looks for a cycle without remembering where it has been, as Grid Engine 8.1.9 appears to."""
    predecessors = filter(None, map(jobs.get, ids))
    return any(job is goal or follow_every_path(jobs, job.after, goal) for job in predecessors)


class FirstPastThePost(Dependencies):
    """Keeps a flag where a count is needed, so the first awaited job to succeed frees its waiter."""

    def meet(self, predecessor: Job) -> list[Job]:
        return [job for job in self._waiters.pop(predecessor.id, ()) if self._unmet.pop(job, 0)]
