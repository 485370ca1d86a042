"""Manages one cluster and its event loop, from the start to the removal. A cluster serves one run."""

import asyncio
from concurrent.futures import Future
from pathlib import Path
from typing import NamedTuple

from gridquake.history.events import SlotsSeen, VersionSeen
from gridquake.history.promises import Promise
from gridquake.planning.plan import Plan
from gridquake.runner.clusters import readiness
from gridquake.runner.clusters.driver import Driver
from gridquake.runtimes.descriptors import raise_own_limit
from gridquake.runtimes.protocol import HarnessError, Progress
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.protocol import Scheduler

_READING_TIMEOUT_S = 30


class Ready(NamedTuple):
    scheduler: Scheduler
    promises: dict[str, Promise]
    versions: list[VersionSeen]
    slots: list[SlotsSeen]


class LiveCluster:
    def __init__(self, plan: Plan, progress: Progress, after: Future[None] | None = None) -> None:
        """`after` is the `launched` of another cluster. This cluster does not start before that future is done."""
        raise_own_limit()
        self._plan = plan
        self._after = after
        self._progress = progress
        self.runtime = plan.setup.runtime_type(plan.deployment(), progress)
        self.driver = Driver(plan.setup.runtime_type)
        self._scheduler: Scheduler | None = None
        self._readying: asyncio.Task[Ready] | None = None
        self._is_early = False
        # This future is done when the part of the start that keeps the processor busy is over.
        self.launched: Future[None] = Future()
        self.launched.set_running_or_notify_cancel()

    def start_early(self) -> None:
        """Starts the cluster on the loop's own thread, while another run is still going on."""
        self._is_early = True
        self.driver.begin(self._begin())

    async def ready(self) -> Ready:
        await self._begin()
        assert self._readying
        # A test's fixture may have built another image since the early start.
        if self._is_early and not await self._is_current():
            await self.stop(None)
            await self.runtime.remove()
            self.runtime = type(self.runtime)(self.runtime.deployment, self._progress)
            self._readying = asyncio.create_task(self._get_ready())
        return await self._readying

    async def read_versions(self) -> list[VersionSeen]:
        plan, known = self._plan, self._plan.setup.folder.file.daemons
        daemons = [(daemon, it.name) for it in plan.topology.places.values() for daemon in plan.daemons(it.name)]
        return await asyncio.gather(*(self._version(daemon, host) for daemon, host in daemons if known[daemon].version))

    async def stop(self, logs: Path | None) -> None:
        try:
            if self._readying:
                self._readying.cancel()
                await asyncio.gather(self._readying, return_exceptions=True)
            scheduler, self._scheduler = self._scheduler, None
            if scheduler:
                await scheduler.close()
        finally:
            self._let_the_next_launch()
            await self.runtime.stop(logs)

    def remove(self) -> None:
        """Removes the cluster, and blocks until the cluster is gone. Call `stop` first."""
        try:
            self.driver.call(self.runtime.remove())
        finally:
            self.driver.close()

    async def _begin(self) -> None:
        self._readying = self._readying or asyncio.create_task(self._get_ready())

    def _let_the_next_launch(self) -> None:
        if not self.launched.done():
            self.launched.set_result(None)

    async def _is_current(self) -> bool:
        await asyncio.wrap_future(self.launched)
        return await self.runtime.is_current()

    async def _get_ready(self) -> Ready:
        plan = self._plan
        try:
            if self._after:
                await asyncio.wrap_future(self._after)
            await self.runtime.start()
        finally:
            self._let_the_next_launch()
        self._scheduler = scheduler = plan.setup.adapter(plan.setup.folder.file, plan.topology, self.runtime)
        await readiness.Readiness(scheduler, self._progress).wait()
        promises = await self._read_promises(scheduler)
        return Ready(scheduler, promises, await self.read_versions(), await self._read_slots(scheduler))

    async def _read_promises(self, scheduler: Scheduler) -> dict[str, Promise]:
        # A site runs on its own timers, and not on the faster timers of the scheduler's folder.
        timers_sped_up = 1 if self.runtime.site else scheduler.file.timers_sped_up
        try:
            async with asyncio.timeout(readiness.TIMEOUT_S):
                return await scheduler.file.resolve_promises(scheduler.setting, timers_sped_up)
        except TimeoutError:
            raise HarnessError(f"the scheduler's settings could not be read in {readiness.TIMEOUT_S} s") from None

    async def _version(self, daemon: str, host: str) -> VersionSeen:
        assert self._scheduler
        try:
            async with asyncio.timeout(_READING_TIMEOUT_S):
                version = await self._scheduler.version(daemon, host)
        except (OSError, Refusal, HarnessError) as error:
            version = f"unknown ({error})"
        return VersionSeen(daemon, host, version or "unknown")

    async def _read_slots(self, scheduler: Scheduler) -> list[SlotsSeen]:
        seen = []
        for host in self._plan.topology.with_role("agent") if "slots" in self._plan.seen else ():
            try:
                async with asyncio.timeout(_READING_TIMEOUT_S):
                    seen.append(SlotsSeen(host, await scheduler.slots(host)))
            except (OSError, Refusal) as error:
                raise HarnessError(f"the slots of {host} could not be read: {error}") from None
        return seen
