"""Virtual hosts and their processes, with the groups, sessions and signals of real ones."""

import asyncio
import sqlite3
import traceback
from collections.abc import Callable, Coroutine, Sequence
from itertools import count
from signal import SIGCONT, SIGKILL, SIGSTOP
from typing import TYPE_CHECKING, Any, Literal

from gridquake.history.events import ProcessState
from gridquake.scenario.topology import Host

if TYPE_CHECKING:
    from gridquake.runtimes.sim.network import Network

Program = Callable[["Process"], Coroutine[Any, Any, int]]


class VirtualHost:
    def __init__(
        self,
        definition: Host,
        ip: str,
        environment: dict[str, str],
        network: "Network",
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
        self.log_lines: list[str] = []
        self._database: sqlite3.Connection | None = None

    def open_database(self) -> sqlite3.Connection:
        """The host's disk. It outlives processes, and keeps only what they committed."""
        self._database = self._database or sqlite3.connect(":memory:")
        self._database.rollback()
        return self._database

    def power_off(self) -> None:
        for process in list(self.processes.values()):
            process.signal(SIGKILL)
        if self._database:
            self._database.close()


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
        self.argv = argv
        self.parent = parent
        self.pid = next(host.pids)
        self.group: int = parent.group if parent and not new else self.pid
        self.session: int = parent.session if parent and new != "session" else self.pid
        self.state: ProcessState = "running"
        self._may_run = asyncio.Event()
        self._may_run.set()
        self._exited = asyncio.Event()
        self._status = 0
        host.processes[self.pid] = self
        self._task = asyncio.create_task(self._run(program))
        host.on_change(self)

    async def _run(self, program: Program) -> None:
        try:
            await self._may_run.wait()
            self._exit(await program(self))
        except Exception:
            self.log(traceback.format_exc())
            self._exit(1)

    async def sleep(self, seconds: float) -> None:
        """A program notices that it has been stopped only here, which is enough for payloads."""
        await asyncio.sleep(seconds)
        while self.state == "stopped":
            await self._may_run.wait()

    def log(self, message: str) -> None:
        if self.state != "gone":
            self.host.log_lines.append(f"{asyncio.get_running_loop().time():.3f} [{self.pid}] {message}\n")

    async def wait(self) -> int:
        await self._exited.wait()
        return self._status

    def signal(self, signal: int) -> None:
        if signal == SIGKILL:
            self._task.cancel()
            self._exit(-SIGKILL)
        elif signal == SIGSTOP and self.state == "running":
            self._may_run.clear()
            self._become("stopped")
        elif signal == SIGCONT and self.state == "stopped":
            self._may_run.set()
            self._become("running")

    def signal_group(self, signal: int) -> None:
        for process in [process for process in self.host.processes.values() if process.group == self.pid]:
            process.signal(signal)

    def kill_session(self) -> None:
        for process in [process for process in self.host.processes.values() if process.session == self.pid]:
            process.signal(SIGKILL)

    def _exit(self, status: int) -> None:
        if self.host.processes.pop(self.pid, None):
            self._status = status
            self._exited.set()
            self._become("gone")

    def _become(self, state: ProcessState) -> None:
        self.state = state
        self.host.on_change(self)
