"""The scheduler's one entry point, on a real machine and on a virtual one."""

import asyncio
from collections.abc import Sequence

from .build import Build
from .defects import DEFECTS
from .machine import Machine
from .settings import read_settings
from .variants import VARIANTS

# This variable names a defect or a variant. It is not a setting, so the API never reveals the name.
BUILD_VARIABLE = "GRIDQUAKE_BUILD"
_BACKUP_LOOKS_EVERY_S = 0.1


async def run_daemon(machine: Machine, arguments: Sequence[str]) -> None:
    settings = read_settings(machine.environment)
    name = machine.environment.get(BUILD_VARIABLE)
    build = DEFECTS[name].build if name in DEFECTS else Build(VARIANTS[name]) if name else Build()
    match arguments:
        case ["supervise", daemon]:
            await build.supervisor(machine, settings).run(daemon)
        case ["master"]:
            while machine.hostname == settings.backup and not await _has_had_a_master(machine):
                await asyncio.sleep(_BACKUP_LOOKS_EVERY_S)
            # A backup shares the master's disk, and waits here until the master is dead.
            async with machine.lock_database():
                await build.master(machine, settings, build).run()
        case ["agent" | "submit" as daemon]:
            await build.agent(machine, settings, local=daemon == "submit").run()
        case _:
            raise SystemExit("usage: reference [supervise] master|agent|submit\n       reference call METHOD [JSON]")


async def _has_had_a_master(machine: Machine) -> bool:
    """A backup that boots faster than its master must not lead first."""
    async with machine.lock_database():
        return bool(machine.open_database().execute("SELECT name FROM sqlite_master").fetchall())
