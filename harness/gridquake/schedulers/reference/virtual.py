"""Gives the reference's daemons a virtual host in place of a Linux one."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager

from gridquake.reference.daemons import run_daemon
from gridquake.reference.machine import Handler, Machine
from gridquake.runtimes.sim.host import Process
from gridquake.runtimes.sim.network import OUTSIDE, Network

# The words before a daemon's arguments: `python3 -m reference`.
_PROGRAM_WORDS = 3


async def boot(process: Process) -> int:
    host = process.host
    transport, launcher = VirtualTransport(host.network, process), VirtualLauncher(process)
    machine = Machine(host.definition.hostname, host.environment, transport, launcher, host.open_database, process.log)
    await run_daemon(machine, process.argv[_PROGRAM_WORDS:])
    return 0


class VirtualTransport:
    """Without a process, it calls from outside the cluster."""

    def __init__(self, network: Network, process: Process | None = None) -> None:
        self._network = network
        self._process = process

    def serve(self, port: int, handlers: Mapping[str, Handler]) -> AbstractAsyncContextManager[None]:
        assert self._process
        return self._network.serve(self._process, port, handlers)

    async def call(self, address: str, method: str, request: bytes, timeout_s: float) -> bytes:
        source = self._process.host.name if self._process else OUTSIDE
        return await self._network.call(source, address, method, request, timeout_s)

    def own_ip(self, towards: str) -> str:
        assert self._process
        return self._process.host.ip

    async def close(self) -> None:
        """It holds nothing open."""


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
            # As a shell reports a child that a signal killed.
            return status if status >= 0 else 128 - status

        return Process(host, ["runner"], runner, self._parent, new="group")
