"""A cluster in which each host has a sidecar."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from gridquake.history.events import Aspect
from gridquake.history.primitives import NATURES
from gridquake.history.recorder import Recorder
from gridquake.runtimes.protocol import DaemonStart, Deployment, Fault, Progress, Runtime
from gridquake.runtimes.watched.channel import Channel
from gridquake.runtimes.watched.maker import Maker
from gridquake.runtimes.watched.observer import Observer
from gridquake.scenario.faults import NamedFault
from gridquake.scenario.site import Site

Destination = tuple[str, int]


class WatchedRuntime(Runtime):
    makers: ClassVar[Mapping[str, type[Maker[Any]]]]

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        super().__init__(deployment, progress)
        # There is one channel for each host, or for each pack of hosts.
        self.channels: dict[str, Channel] = {}
        self._made: dict[int, Maker[Any]] = {}
        self._breaks_links = any(NATURES[primitive].strikes == "connections" for primitive in deployment.primitives)

    @classmethod
    def can_make(cls, fault: NamedFault) -> bool:
        return fault.primitive in cls.makers

    @staticmethod
    def sees(site: Site | None) -> tuple[Aspect, ...]:
        return ("witnesses", "processes", "daemons", "resources")

    async def daemon_starts(self) -> list[DaemonStart]:
        # An agent in a pack has no channel of its own, and is left out.
        daemons = {host: its for host, its in self.deployment.daemons.items() if host in self.channels}
        answers = await asyncio.gather(*(self.channels[it].ask("count_starts", daemons=daemons[it]) for it in daemons))
        return [
            DaemonStart(daemon, host, *fared)
            for host, answer in zip(daemons, answers, strict=True)
            for daemon, fared in answer.items()
        ]

    async def watch(self, recorder: Recorder, tick_s: float) -> None:
        await Observer(self.channels, self.deployment, recorder).run(tick_s)

    async def watch_closely(self, closely: bool) -> None:
        await asyncio.gather(*(channel.ask("watch_closely", closely=closely) for channel in self.channels.values()))

    async def tell(self, jobs: Iterable[str]) -> None:
        names = list(jobs)
        await asyncio.gather(*(channel.ask("tell", jobs=names) for channel in self.channels.values()))

    async def inject(self, fault: Fault) -> None:
        await self._maker(fault).inject()

    async def confirm(self, fault: Fault) -> bool:
        return await self._maker(fault).confirm()

    async def was_met(self, fault: Fault) -> bool:
        return await self._maker(fault).was_met()

    async def heal(self, fault: Fault) -> None:
        await self._maker(fault).heal()

    @abstractmethod
    async def proxies(self, routes: list[tuple[str, str, int]]) -> dict[Channel, list[Destination]]:
        """Starts using the proxies of these routes. Returns each sidecar's channel with its proxies' destinations."""

    def _maker(self, fault: Fault) -> Maker[Any]:
        if fault.id not in self._made:
            self._made[fault.id] = self._new_maker(fault)
        return self._made[fault.id]

    def _new_maker(self, fault: Fault) -> Maker[Any]:
        return self.makers[fault.primitive](self, fault)
