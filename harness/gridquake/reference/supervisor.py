"""Keeps one daemon running until it leaves of its own accord."""

import asyncio

from .machine import Machine
from .settings import Settings


async def supervise(machine: Machine, settings: Settings, daemon: str) -> None:
    while True:
        process = machine.launcher.start_daemon(daemon)
        status = await process.wait()
        # The next agent will not know these jobs, and the master will rerun them.
        process.kill_session()
        machine.log(f"{daemon} exited with status {status}")
        if status == 0:
            return
        await asyncio.sleep(settings.restart_delay_s)
