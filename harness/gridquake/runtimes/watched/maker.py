"""The base class of makers. A maker injects, confirms and heals the faults of one primitive."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Generic, Protocol, TypeVar

from gridquake.runtimes.protocol import Call, Deployment, Fault, Output
from gridquake.runtimes.watched.channel import Channel


class Sidecars(Protocol):
    """What a maker needs from a runtime."""

    deployment: Deployment
    channels: dict[str, Channel]

    async def execute(self, call: Call) -> Output: ...

    async def proxies(self, routes: list[tuple[str, str, int]]) -> dict[Channel, list[tuple[str, int]]]: ...


Where = TypeVar("Where", bound=Sidecars)


class Maker(ABC, Generic[Where]):
    """Injects, confirms and heals one fault."""

    def __init__(self, runtime: Where, fault: Fault) -> None:
        self.runtime = runtime
        self.fault = fault
        self.how = fault.how

    @abstractmethod
    async def inject(self) -> None: ...

    @abstractmethod
    async def confirm(self) -> bool: ...

    async def was_met(self) -> bool:
        """Returns whether a daemon has met the fault. Override this if a daemon can miss the fault."""
        return True

    @abstractmethod
    async def heal(self) -> None: ...

    async def ask(self, request: str, **arguments: Any) -> list[Any]:
        """Asks the sidecar of each of the fault's hosts."""
        return await self.ask_each(request, {host: {} for host in self.fault.hosts}, **arguments)

    async def ask_each(self, request: str, hosts: Mapping[str, dict[str, Any]], **shared: Any) -> list[Any]:
        channels = self.runtime.channels
        return await asyncio.gather(*(channels[host].ask(request, **own, **shared) for host, own in hosts.items()))
