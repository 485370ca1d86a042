"""After Grid Engine issue 2842, as it turned out: long lists of dependencies ate the master's memory."""

from collections.abc import Collection

from ..master.dependencies import Dependencies
from ..master.jobs import Job


class VersionedDependencies(Dependencies):
    """Publishes a waiter's whole remaining list at each change, and keeps them all until it is freed."""

    def __init__(self) -> None:
        super().__init__()
        self._versions: dict[Job, list[list[str]]] = {}

    def add(self, job: Job, unfinished: Collection[str]) -> None:
        super().add(job, unfinished)
        self._versions[job] = [list(unfinished)]

    def meet(self, predecessor: Job) -> list[Job]:
        for job in self._waiters.get(predecessor.id, ()):
            remaining = self._versions[job][-1].copy()
            remaining.remove(predecessor.id)
            self._versions[job].append(remaining)
        freed = super().meet(predecessor)
        for job in freed:
            del self._versions[job]
        return freed
