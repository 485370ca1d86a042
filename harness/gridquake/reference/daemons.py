"""The scheduler's one entry point, on a real machine and on a virtual one."""

from collections.abc import Sequence

from .agent import Agent
from .builds import policies_for
from .machine import Machine
from .master.daemon import Master
from .settings import read_settings
from .supervisor import supervise

# Names a defect or a variant. It is no setting, so the API never gives it away.
BUILD_VARIABLE = "GRIDQUAKE_BUILD"


async def run_daemon(machine: Machine, arguments: Sequence[str]) -> None:
    settings = read_settings(machine.environment)
    match arguments:
        case ["supervise", daemon]:
            await supervise(machine, settings, daemon)
        case ["master"]:
            await Master(machine, settings, policies_for(machine.environment.get(BUILD_VARIABLE))).run()
        case ["agent" | "submit" as daemon]:
            await Agent(machine, settings, local=daemon == "submit").run()
        case _:
            raise SystemExit("usage: reference [supervise] master|agent|submit\n       reference call METHOD [JSON]")
