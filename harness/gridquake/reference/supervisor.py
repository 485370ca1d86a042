"""The supervisor, which restarts one daemon until it exits cleanly, and kills jobs that outlive the agent's lease."""

import asyncio

from .machine import Machine, Process
from .settings import Settings


class Supervisor:
    def __init__(self, machine: Machine, settings: Settings) -> None:
        self._machine = machine
        self._settings = settings

    async def run(self, daemon: str) -> None:
        while True:
            process = self._machine.launcher.start_daemon(daemon)
            async with asyncio.TaskGroup() as tasks:
                fence = tasks.create_task(self._fence(process))
                status = await process.wait()
                fence.cancel()
            self._clear_up_after(process)
            self._machine.log(f"{daemon} exited with status {status}")
            if status == 0:
                return
            await asyncio.sleep(self._settings.restart_delay_s)

    def _clear_up_after(self, process: Process) -> None:
        # The next agent will not know these jobs, and the master will rerun them.
        process.kill_descendants()

    async def _fence(self, process: Process) -> None:
        """Kills the agent's jobs after its lease ends. The agent does this itself, unless it is stopped or hung."""
        now, settings = asyncio.get_running_loop().time, self._settings
        while True:
            left_s = self._machine.lease.ends_at() + settings.fencing_margin_s / 4 - now()
            if left_s <= 0:
                process.kill_descendants()
            await asyncio.sleep(left_s if left_s > 0 else settings.lease_s / 2)
