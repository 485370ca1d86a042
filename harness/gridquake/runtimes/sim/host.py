"""Virtual hosts and their processes. Groups, sessions and signals work as they do on a real host."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextvars import Context
from itertools import count
from signal import SIGCONT, SIGKILL, SIGSTOP, SIGTERM
from traceback import TracebackException
from typing import Any, Literal

from gridquake.history.events import ProcessState
from gridquake.runtimes.sim.disk import Disk
from gridquake.runtimes.sim.loop import OWNER, running_loop
from gridquake.runtimes.sim.network import Network
from gridquake.scenario.topology import Host

Program = Callable[["Process"], Coroutine[Any, Any, int]]


class VirtualHost:
    def __init__(
        self,
        definition: Host,
        ip: str,
        environment: dict[str, str],
        network: Network,
        which: Callable[[Sequence[str]], Program],
        on_change: Callable[["Process"], None],
    ) -> None:
        self.definition = definition
        self.name = definition.name
        self.ip = ip
        self.environment = environment
        self.network = network
        # Finds the installed program for a command line, or raises FileNotFoundError.
        self.which = which
        self.on_change = on_change
        self.processes: dict[int, Process] = {}
        self.pids = count(2)
        # The log entries, each with its time and pid. A traceback is formatted only if the log is saved, which is rare.
        self.logged: list[tuple[float, int, str | TracebackException]] = []
        self.disk = Disk()
        # The memory that the host's processes share. A power-off clears it.
        self.shared_memory: dict[str, float] = {}
        self.clock_ahead_s = 0.0

    def log_text(self) -> str:
        return "".join(
            f"{at:.3f} [{pid}] {said if isinstance(said, str) else ''.join(said.format())}\n"
            for at, pid, said in self.logged
        )

    def power_off(self) -> None:
        for process in list(self.processes.values()):
            process.signal(SIGKILL)
        self.shared_memory.clear()


class Process:
    def __init__(
        self,
        host: VirtualHost,
        argv: Sequence[str],
        program: Program,
        parent: "Process | None" = None,
        new: Literal["group", "session"] | None = None,
    ) -> None:
        self.host = host
        self.host_name = host.name
        self.argv = argv
        self.parent = parent
        self.pid = next(host.pids)
        self.group: int = parent.group if parent and not new else self.pid
        self.session: int = parent.session if parent and new != "session" else self.pid
        self.state: ProcessState = "running"
        self.ignores_sigterm = False
        # Code that runs in this context is paused while the process is stopped.
        self.context = Context()
        self.context.run(OWNER.set, self)
        self._loop = running_loop()
        self._terminated = False
        self._exited = asyncio.Event()
        self._status = 0
        host.processes[self.pid] = self
        self._task = self._loop.create_task(self._run(program), context=self.context)
        host.on_change(self)

    async def _run(self, program: Program) -> None:
        try:
            self._exit(await program(self))
        except Exception as error:
            self.log(TracebackException.from_exception(error, lookup_lines=False))
            self._exit(1)

    def log(self, message: str | TracebackException) -> None:
        if self.state != "gone":
            self.host.logged.append((self._loop.time(), self.pid, message))

    async def wait(self) -> int:
        await self._exited.wait()
        return self._status

    def signal(self, signal: int) -> None:
        self._terminated |= signal == SIGTERM and not self.ignores_sigterm
        if signal == SIGSTOP and self.state == "running":
            self._loop.freeze(self)
            self._become("stopped")
        elif signal == SIGKILL or (self._terminated and (self.state == "running" or signal == SIGCONT)):
            self._task.cancel()
            # Thaw a moment later, so that the process's pending work is cancelled first.
            self._loop.thaw(self, after_s=1e-6)
            self._exit(-SIGKILL if signal == SIGKILL else -SIGTERM)
        elif signal == SIGCONT and self.state == "stopped":
            self._loop.thaw(self)
            self._become("running")

    def signal_group(self, signal: int) -> None:
        for process in [process for process in self.host.processes.values() if process.group == self.pid]:
            process.signal(signal)

    def kill_descendants(self) -> None:
        for process in [p for p in self.host.processes.values() if p.session == self.pid and p is not self]:
            process.signal(SIGKILL)

    def _exit(self, status: int) -> None:
        if self.host.processes.pop(self.pid, None):
            self._status = status
            self._exited.set()
            self._become("gone")

    def _become(self, state: ProcessState) -> None:
        self.state = state
        self.host.on_change(self)
