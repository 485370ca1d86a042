"""Gives the reference's daemons a virtual host in place of a Linux one."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from math import inf

from gridquake.reference.daemons import run_daemon
from gridquake.reference.machine import Handler, Machine
from gridquake.runtimes.sim.host import Process
from gridquake.runtimes.sim.network import OUTSIDE, Network

# The words before a daemon's arguments: `python3 -m reference`.
_PROGRAM_WORDS = 3


async def boot(process: Process) -> int:
    host = process.host
    transport, launcher = VirtualTransport(host.network, process), VirtualLauncher(process)
    disk = host.disk.open_database, lambda: host.disk.lock, VirtualLease(host.shared_memory)

    def wall_clock() -> float:
        return asyncio.get_running_loop().time() + host.clock_ahead_s

    machine = Machine(host.definition.hostname, host.environment, transport, launcher, *disk, wall_clock, process.log)
    await run_daemon(machine, process.argv[_PROGRAM_WORDS:])
    return 0


class VirtualLease:
    def __init__(self, memory: dict[str, float]) -> None:
        self._memory = memory

    def renew(self, until: float) -> None:
        self._memory["lease"] = until

    def ends_at(self) -> float:
        return self._memory.get("lease", -1.0)


class VirtualTransport:
    """With no process, the transport calls from outside the cluster, and only the runner's deadlines apply."""

    def __init__(self, network: Network, process: Process | None = None) -> None:
        self._network = network
        self._process = process

    def serve(self, port: int, handlers: Mapping[str, Handler]) -> AbstractAsyncContextManager[None]:
        assert self._process
        return self._network.serve(self._process, port, handlers)

    def call(self, address: str, method: str, request: bytes, timeout_s: float) -> Awaitable[bytes]:
        if self._process:
            return self._network.call(self._process.host.name, address, method, request, timeout_s)
        return self._network.call(OUTSIDE, address, method, request, inf)

    async def look_up(self, name: str) -> None:
        assert self._process
        await self._network.resolve(self._process.host.name, name)

    def own_ip(self, towards: str) -> str:
        assert self._process
        return self._process.host.ip

    async def close(self) -> None:
        """The transport holds nothing open."""


class VirtualLauncher:
    def __init__(self, parent: Process) -> None:
        self._parent = parent

    def start_daemon(self, name: str) -> Process:
        parent = self._parent
        return Process(parent.host, [*parent.argv[:_PROGRAM_WORDS], name], boot, parent, new="session")

    def start_job(self, argv: Sequence[str]) -> Process:
        host = self._parent.host
        program = host.which(argv)

        async def runner(process: Process) -> int:
            status = await Process(host, argv, program, process).wait()
            # A shell reports a child that a signal killed in the same way.
            return status if status >= 0 else 128 - status

        started = Process(host, ["runner"], runner, self._parent, new="group")
        started.ignores_sigterm = True
        return started
