"""Saves time between runs in containers.

While one run goes on, the next cluster starts and the previous cluster is removed. No cluster is used twice.
"""

import os
import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from gridquake.planning.plan import Plan
from gridquake.runner.clusters.live_cluster import LiveCluster
from gridquake.runner.interrupts import uninterrupted
from gridquake.runtimes.protocol import Progress

# Clusters that all start at once slow each other down, and also slow the runs that are under way.
_CORES_PER_LAUNCH = 2


class ClusterSupply:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._lock = threading.Lock()
        self._coming: list[tuple[object, Plan]] = []
        self._spare: tuple[object, LiveCluster] | None = None
        self._launches: deque[Future[None]] = deque(maxlen=max(1, (os.cpu_count() or 1) // _CORES_PER_LAUNCH))
        self._remover = ThreadPoolExecutor(8)
        self._removals: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Raises HarnessError if something could not be removed."""
        with uninterrupted():
            self.expect([])
            self._remover.shutdown()
        for removal in self._removals:
            removal.result()

    def expect(self, plans: Iterable[Plan]) -> None:
        """Notes the plans of the coming runs, in the order in which they will run."""
        early = (it for it in plans if not it.lacking and it.setup.runtime_type.may_start_early(it.topology))
        coming = [(_kind_of(plan), plan) for plan in early]
        with self._lock:
            self._coming = coming
            if self._spare and self._spare[0] not in (kind for kind, _ in coming):
                self._removals.append(self._remover.submit(_discard, self._spare[1]))
                self._spare = None

    def take(self, plan: Plan) -> LiveCluster:
        if not plan.setup.runtime_type.is_slow_to_make:
            return LiveCluster(plan, self._progress)
        kind = _kind_of(plan)
        with self._lock:
            if expected := next((entry for entry in self._coming if entry[0] == kind), None):
                self._coming.remove(expected)
            if self._spare and self._spare[0] == kind:
                cluster, self._spare = self._spare[1], None
            else:
                cluster = self._new_cluster(plan)
            if self._coming and not self._spare:
                self._spare = self._coming[0][0], self._new_cluster(self._coming[0][1])
                self._spare[1].start_early()
        return cluster

    def give_back(self, cluster: LiveCluster) -> None:
        """Removes a cluster that has been stopped. A slow removal goes on in the background."""
        if cluster.runtime.is_slow_to_make:
            self._removals.append(self._remover.submit(cluster.remove))
        else:
            cluster.remove()

    def _new_cluster(self, plan: Plan) -> LiveCluster:
        cluster = LiveCluster(
            plan, self._progress, self._launches[0] if len(self._launches) == self._launches.maxlen else None
        )
        self._launches.append(cluster.launched)
        return cluster


def _kind_of(plan: Plan) -> object:
    """Returns a key that is equal for two runs if each run could use the other run's cluster."""
    return plan.setup.runtime, plan.setup.folder.file, plan.deployment()


def _discard(cluster: LiveCluster) -> None:
    try:
        cluster.driver.call(cluster.stop(None))
    finally:
        cluster.remove()
