"""Runs a scheduler folder's hooks while a daemon hangs or just after a crash, and keeps what the hooks find."""

import asyncio
from typing import Literal

from gridquake.history.events import DaemonExited, DaemonStarted, Probed
from gridquake.invariants.rules.no_daemon_crash import NoDaemonCrash
from gridquake.invariants.rules.no_hung_listener import NoHungListener
from gridquake.runner.observing.journal import Journal
from gridquake.runner.publishing import RunFiles
from gridquake.runtimes.protocol import ADMIN, Call, HarnessError, Output, Runtime
from gridquake.scenario.catalogue import WITNESS_FOLDER

Trouble = Literal["hang", "crash"]

_HOOK_TIMEOUT_S = 60


class Evidence:
    def __init__(self, hooks: dict[Trouble, str], journal: Journal, runtime: Runtime, files: RunFiles | None) -> None:
        # Hooks run only on throwaway hosts, because hooks stop daemons and move files.
        self.hooks = hooks if files and runtime.is_real and runtime.is_confined else {}
        self._journal = journal
        self._runtime = runtime
        self._files = files
        self._pids: dict[tuple[str, str], int] = {}
        self._collections: dict[str, asyncio.Task[None]] = {}
        journal.judge.subscribe({DaemonStarted: self._started, DaemonExited: self._exited, Probed: self._probed})

    @property
    def wants_hangs(self) -> bool:
        return "hang" in self.hooks

    def collect(self, trouble: Trouble, daemon: str, host: str) -> None:
        """Starts the hook, at most once for each daemon. Otherwise a crash loop would fill the disk with core dumps."""
        name = f"{host}.{daemon}.{trouble}"
        if trouble in self.hooks and name not in self._collections:
            self._collections[name] = asyncio.create_task(self._collect(trouble, daemon, host, name))

    async def finish(self) -> None:
        await asyncio.gather(*self._collections.values(), return_exceptions=True)

    async def run_hook(self, trouble: Trouble, daemon: str, host: str, out: str) -> Output:
        values = {"DAEMON": daemon, "PID": str(self._pids.get((host, daemon), "")), "OUT": out}
        script = 'mkdir -p "$OUT" && exec sh -c "$1"'
        async with asyncio.timeout(_HOOK_TIMEOUT_S):
            return await self._runtime.execute(Call(host, script, values, ADMIN, [self.hooks[trouble]]))

    async def _collect(self, trouble: Trouble, daemon: str, host: str, name: str) -> None:
        assert self._files
        out, folder = f"{WITNESS_FOLDER}/evidence/{name}", self._files.private_folder() / "evidence" / name
        folder.mkdir(parents=True)
        try:
            output = await self.run_hook(trouble, daemon, host, out)
            text = (
                output.stdout
                + output.stderr
                + (f"\nThe hook exited with status {output.status}.\n" * bool(output.status))
            )
            await self._runtime.fetch(host, out, folder)
        except (OSError, HarnessError) as error:
            text = f"The hook failed: {str(error) or 'it timed out'}\n"
        (folder / "output.txt").write_text(text, encoding="utf-8")

    def _started(self, event: DaemonStarted) -> None:
        self._pids[event.host, event.daemon] = event.pid

    def _exited(self, event: DaemonExited) -> None:
        if self._journal.judge.suspects(NoDaemonCrash.name, event):
            self.collect("crash", event.daemon, event.host)

    def _probed(self, event: Probed) -> None:
        if self._journal.judge.suspects(NoHungListener.name, event):
            self.collect("hang", event.daemon, event.host)
