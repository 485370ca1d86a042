"""Defects that block or mislead the master when it talks to hosts."""

import asyncio
import os
from contextlib import suppress

from .. import api
from ..master.daemon import Master
from ..master.hosts import Host
from ..master.jobs import Job
from ..master.placement import Placement
from ..master.policies import Delivery


async def wait_for_delivery(deliver: Delivery, tasks: asyncio.TaskGroup) -> None:
    """Blocks the listener until the dispatch is delivered.

    In the first report of Grid Engine issue 2842, listeners waited for dispatches to unreachable hosts.
    """
    await deliver()


class RetriesUnansweredDispatches(Master):
    async def _undelivered(self, host: Host) -> None:
        async with self._change():
            for claim in host.busy_claims():
                self._pool._end_attempt(claim, "launch-failed", self._now())


class LooksUpEachHost(Master):
    async def _heartbeat(self, beat: api.Heartbeat) -> api.Orders:
        async with self._turn:
            for name in filter(None, [host.registration.name for host in self._pool.hosts.values()]):
                with suppress(OSError):
                    await self._machine.transport.look_up(name)
        return await super()._heartbeat(beat)


class KeepsAFileForEachJob(Placement):
    def _start(self, job: Job, hosts: list[Host], now: float) -> None:
        os.open(f"job-{job.id}.log", os.O_WRONLY | os.O_CREAT)
        super()._start(job, hosts, now)
