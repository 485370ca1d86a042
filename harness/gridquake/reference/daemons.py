"""The scheduler's one entry point, on a real machine and on a virtual one."""

from collections.abc import Sequence

from .build import Build
from .defects import DEFECTS
from .machine import Machine
from .settings import read_settings
from .variants import VARIANTS

# This variable names a defect or a variant. It is not a setting, so the API never reveals the name.
BUILD_VARIABLE = "GRIDQUAKE_BUILD"


async def run_daemon(machine: Machine, arguments: Sequence[str]) -> None:
    settings = read_settings(machine.environment)
    name = machine.environment.get(BUILD_VARIABLE)
    build = DEFECTS[name].build if name in DEFECTS else Build(VARIANTS[name]) if name else Build()
    match arguments:
        case ["supervise", daemon]:
            await build.supervisor(machine, settings).run(daemon)
        case ["master"]:
            # A backup shares the master's disk, and waits here until the master is dead.
            async with machine.lock_database():
                await build.master(machine, settings, build).run()
        case ["agent" | "submit" as daemon]:
            await build.agent(machine, settings, local=daemon == "submit").run()
        case _:
            raise SystemExit("usage: reference [supervise] master|agent|submit\n       reference call METHOD [JSON]")
