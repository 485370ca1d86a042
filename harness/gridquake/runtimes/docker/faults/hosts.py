"""Faults of a whole host. Each stays inside its container's own limits."""

import asyncio
from contextlib import suppress
from typing import Any

from docker.errors import APIError, NotFound
from docker.models.containers import Container

from gridquake.runtimes.docker.engine import connect
from gridquake.runtimes.docker.faults.links import Packets
from gridquake.runtimes.docker.faults.maker import ContainerMaker
from gridquake.runtimes.protocol import ADMIN, Call, CannotMake
from gridquake.scenario.catalogue import WITNESS_FOLDER

_CPU_PERIOD_US = 100_000
_SPIN = "n=0; while [ $((n += 1)) -lt 20000 ]; do :; done"
# Prints how far the clock is ahead of the real one.
_SKEW = "echo $(($(date +%s) - $(LD_PRELOAD= date +%s)))"


class PowerOff(Packets):
    """Powers a host off. Its packets are dropped first, so that no peer hears a connection close."""

    async def inject(self) -> None:
        await super().inject()
        await self.on_containers(_kill)

    async def confirm(self) -> bool:
        silent = not self.fault.has_two_ends or await super().confirm()
        return silent and not any(await self.on_containers(_is_running))

    async def heal(self) -> None:
        await super().heal()
        await self.on_containers(Container.start)


class Upgrade(ContainerMaker):
    _before: list[str | None] | None = None

    async def inject(self) -> None:
        self._before = await self.on_containers(lambda container: container.id)
        await self.runtime.upgrade(self.fault.hosts)

    async def confirm(self) -> bool:
        # Compose keeps a container whose image and settings have not changed.
        after = await self.on_containers(lambda container: container.id)
        return self._before is not None and set(self._before).isdisjoint(after)

    async def heal(self) -> None:
        """An upgrade is not undone."""


class FullDisk(ContainerMaker):
    async def inject(self) -> None:
        await self.ask("fill", fault=self.fault.id)

    async def confirm(self) -> bool:
        return all(await self.ask("refuses_writes"))

    async def was_met(self) -> bool:
        return any(await self.ask("is_spool_used"))

    async def heal(self) -> None:
        await self.ask("empty", fault=self.fault.id)


class ReadOnly(FullDisk):
    async def inject(self) -> None:
        if not all(await self.ask("set_immutable", immutable=True)):
            raise CannotMake("a read-only spool needs Linux 6.0 or later, and an engine that is not rootless")

    async def heal(self) -> None:
        await self.ask("set_immutable", immutable=False)


class Memory(ContainerMaker):
    async def inject(self) -> None:
        await self.runtime.in_thread(_require, "MemoryLimit")

        def squeeze(container: Container) -> None:
            limit = _stats(container)["memory_stats"]["usage"] + self.how.spare_memory.bytes
            if limit >= _cap(container):
                raise CannotMake(f"{container.name} has less memory to spare already than the fault would leave it")
            # The kernel refuses if the container has grown past that limit meanwhile. The check will show that.
            with suppress(APIError):
                _update(container, mem_limit=limit, memswap_limit=limit)

        await self.on_containers(squeeze)

    async def confirm(self) -> bool:
        # A container that has stopped gives no figures, and has died of the fault.
        return all(await self.on_containers(lambda it: _stats(it)["memory_stats"].get("limit", 0) < _cap(it)))

    async def heal(self) -> None:
        await self.on_containers(lambda it: it.update(mem_limit=_cap(it), memswap_limit=_cap(it, "MemorySwap")))


class Cpu(ContainerMaker):
    async def inject(self) -> None:
        if any(await self.on_containers(lambda container: _cap(container, "NanoCpus"))):
            raise CannotMake("the engine cannot starve a container whose Compose service sets `cpus`")
        await self.runtime.in_thread(_require, "CpuCfsQuota")
        quota_us = _CPU_PERIOD_US * self.how.percent // 100
        await self.on_containers(lambda container: _update(container, cpu_period=_CPU_PERIOD_US, cpu_quota=quota_us))

    async def confirm(self) -> bool:
        def is_throttled(container: Container) -> bool:
            before = _throttled(container)
            container.exec_run(["sh", "-c", _SPIN])
            return _throttled(container) > before

        return all(await self.on_containers(is_throttled))

    async def heal(self) -> None:
        await self.on_containers(lambda container: container.update(cpu_quota=_cap(container, "CpuQuota") or -1))


class Clock(ContainerMaker):
    async def inject(self) -> None:
        await self._step(self.how.step_s)
        await self.ask("watch_clock", fault=self.fault.id, folder=WITNESS_FOLDER)

    async def confirm(self) -> bool:
        calls = [Call(host, _SKEW, user=ADMIN) for host in self.fault.hosts]
        outputs = await asyncio.gather(*map(self.runtime.execute, calls))
        return all(not output.status and abs(int(output.stdout)) > 2 for output in outputs)

    async def was_met(self) -> bool:
        return any(await self.ask("was_clock_read", fault=self.fault.id))

    async def heal(self) -> None:
        await self._step(-self.how.step_s)

    async def _step(self, by_s: float) -> None:
        ahead = self.runtime.clocks_ahead_s
        ahead.update(dict.fromkeys(self.fault.hosts, round(by_s)))
        offsets = {host: {"ahead_s": ahead[host]} for host in self.fault.hosts}
        await self.ask_each("step_clock", offsets, folder=WITNESS_FOLDER)


def _require(feature: str) -> None:
    if not connect().info().get(feature):
        raise CannotMake(
            f"this engine has no {feature}; a rootless one needs cgroup v2, with its controllers delegated"
        )


def _update(container: Container, **limits: Any) -> None:
    try:
        container.update(**limits)
    except NotFound:
        # This raises the error again if the container itself is missing.
        container.reload()
        raise CannotMake("this engine cannot change the limits of a running container") from None


def _kill(container: Container) -> None:
    # The container may have stopped already. The check will show that.
    with suppress(APIError):
        container.kill()


def _is_running(container: Container) -> bool:
    return bool(container.client and container.client.containers.get(str(container.id)).status == "running")


def _cap(container: Container, key: str = "Memory") -> int:
    """Returns the value that the container was made with."""
    return int(container.attrs["HostConfig"][key])


def _stats(container: Container) -> Any:
    return container.stats(stream=False, one_shot=True)


def _throttled(container: Container) -> int:
    return int(_stats(container)["cpu_stats"]["throttling_data"]["throttled_periods"])
