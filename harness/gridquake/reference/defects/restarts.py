"""Defects in how a daemon restores its state after a restart."""

from collections import Counter
from typing import Any

from ..machine import Process
from ..master.hosts import Host
from ..master.jobs import FINISHED
from ..master.placement import Placement
from ..master.pool import Pool
from ..supervisor import Supervisor


class CountsFinishedJobs(Placement):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        finished = (job.progress for job in self._queue.jobs if job.progress.state in FINISHED)
        self._taken = Counter(host for it in finished for attempt in it.attempts[-1:] for host in attempt.hosts)

    def _free_slots(self, host: Host) -> int:
        return super()._free_slots(host) - self._taken[host.registration.address]


class CountsOnlyNewClaims(Placement):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._restored = {claim for host in self._pool.hosts.values() for claim in host.claims}

    def _free_slots(self, host: Host) -> int:
        return host.registration.slots - len(set(host.claims) - self._restored)


class ForgetsBoots(Pool):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        for host in self.hosts.values():
            host.registration.boot = 0


class RequeuesAllOfARebootedHost(Pool):
    def _rebooted(self, host: Host, now: float) -> None:
        super()._rebooted(host, now)
        for job in list(self._queue.jobs):
            if job.progress.state == "succeeded" and host.registration.address in job.progress.attempts[-1].hosts:
                job.progress.state = "queued"
                self._queue._changed(job)


class LeavesJobsBehind(Supervisor):
    def _clear_up_after(self, process: Process) -> None:
        return
