"""What the makers of a container's faults have in common."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from docker.models.containers import Container

from gridquake.runtimes.docker.containers import Containers
from gridquake.runtimes.watched.maker import Maker

T = TypeVar("T")


class ContainerMaker(Maker[Containers]):
    async def on_containers(self, work: Callable[[Container], T]) -> list[T]:
        runtime = self.runtime
        return await asyncio.gather(*(runtime.in_thread(work, runtime.containers[host]) for host in self.fault.hosts))
