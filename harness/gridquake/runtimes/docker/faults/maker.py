"""What the makers of all primitives have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from docker.models.containers import Container

from gridquake.runtimes.protocol import Fault

if TYPE_CHECKING:
    from gridquake.runtimes.docker.runtime import DockerRuntime

T = TypeVar("T")


class Maker(ABC):
    """One fault's."""

    def __init__(self, runtime: "DockerRuntime", fault: Fault) -> None:
        self.runtime = runtime
        self.fault = fault
        self.how = fault.how

    @abstractmethod
    async def inject(self) -> None: ...

    @abstractmethod
    async def confirm(self) -> bool: ...

    @abstractmethod
    async def heal(self) -> None: ...

    async def ask(self, request: str, **arguments: Any) -> list[Any]:
        """Asks the sidecar of each of the fault's hosts."""
        return await self.ask_each(request, {host: {} for host in self.fault.hosts}, **arguments)

    async def ask_each(self, request: str, hosts: Mapping[str, dict[str, Any]], **shared: Any) -> list[Any]:
        channels = self.runtime.channels
        return await asyncio.gather(*(channels[host].ask(request, **own, **shared) for host, own in hosts.items()))

    async def on_containers(self, work: Callable[[Container], T]) -> list[T]:
        runtime = self.runtime
        return await asyncio.gather(*(runtime.in_thread(work, runtime.containers[host]) for host in self.fault.hosts))
