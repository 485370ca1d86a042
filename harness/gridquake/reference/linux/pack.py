"""Runs a pack, which is hundreds of agents in one process.

Each agent has its own port, connection and lease. All the agents end together.
"""

import asyncio
import sqlite3
from dataclasses import replace
from functools import partial

from ..daemons import run_daemon
from ..machine import Machine
from ..settings import PREFIX, read_settings
from .processes import ProcessLauncher
from .transport import GrpcTransport


class _UnsupervisedLease:
    _ends_at = 0.0

    def renew(self, until: float) -> None:
        self._ends_at = until

    def ends_at(self) -> float:
        return self._ends_at


async def run_pack(machine: Machine) -> None:
    first, first_port, count = map(int, machine.environment["GRIDQUAKE_PACK"].split(":")[1:])
    heartbeat_s = read_settings(machine.environment).heartbeat_s
    async with asyncio.TaskGroup() as agents:
        for index in range(count):
            agents.create_task(
                run_daemon(_machine_of(machine, f"agent-{first + index}", first_port + index), ["agent"])
            )
            # Spread out the starts, so that the agents do not all send heartbeats at once.
            await asyncio.sleep(heartbeat_s / count)


def _machine_of(pack: Machine, name: str, port: int) -> Machine:
    return replace(
        pack,
        hostname=name,
        environment={**pack.environment, f"{PREFIX}PORT": str(port), f"{PREFIX}MASTER_PORT": str(port)},
        transport=GrpcTransport(pack.environment),
        launcher=ProcessLauncher(name),
        open_database=partial(sqlite3.connect, ":memory:"),
        lease=_UnsupervisedLease(),
        log=lambda message: pack.log(f"{name}: {message}"),
    )
