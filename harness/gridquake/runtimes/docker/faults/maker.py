"""What the makers of a container's faults have in common."""

import asyncio
from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from docker.models.containers import Container

from gridquake.runtimes.watched.maker import Maker, Sidecars

T = TypeVar("T")


class Containers(Sidecars, Protocol):
    """What these makers need of the runtime."""

    containers: dict[str, Container]
    clocks_ahead_s: Counter[str]

    def ip(self, host: str) -> str: ...

    async def upgrade(self, hosts: list[str]) -> None: ...

    async def in_thread(self, work: Callable[..., T], *arguments: Any) -> T: ...


class ContainerMaker(Maker[Containers]):
    async def on_containers(self, work: Callable[[Container], T]) -> list[T]:
        runtime = self.runtime
        return await asyncio.gather(*(runtime.in_thread(work, runtime.containers[host]) for host in self.fault.hosts))
