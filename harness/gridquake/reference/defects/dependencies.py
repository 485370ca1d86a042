"""Defects that handle dependencies wrongly, or that let dependencies overload the master."""

from collections.abc import Collection

from ..master.dependencies import Dependencies
from ..master.jobs import Job, JobTable


class VersionedDependencies(Dependencies):
    """Copies a waiting job's remaining list at each change, and keeps every copy, as in Grid Engine issue 2842."""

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
    """Looks for a cycle without remembering which jobs it has visited, as Grid Engine 8.1.9 appears to do."""
    predecessors = filter(None, map(jobs.get, ids))
    return any(job is goal or follow_every_path(jobs, job.after, goal) for job in predecessors)


class FreedByFirstSuccess(Dependencies):
    """Frees a waiting job as soon as the first of its dependencies succeeds."""

    def meet(self, predecessor: Job) -> list[Job]:
        return [job for job in self._waiters.pop(predecessor.id, ()) if self._unmet.pop(job, 0)]
