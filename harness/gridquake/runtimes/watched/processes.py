"""Faults of a host's daemons, and users' own scripts."""

import asyncio
from signal import SIGKILL, SIGTERM

from gridquake.runtimes.protocol import ADMIN, Call, CannotMake, HarnessError, Output
from gridquake.runtimes.watched.maker import Maker, Sidecars

# These are Linux's signal numbers. The test machine's numbers may differ.
_SIGSTOP, _SIGCONT = 19, 18
_SCRIPT_TIMEOUT_S = 60


class Kill(Maker[Sidecars]):
    async def inject(self) -> None:
        await self.ask("signal", daemon=self.fault.daemon, number=SIGKILL if self.how.primitive == "kill" else SIGTERM)

    async def confirm(self) -> bool:
        return True

    async def heal(self) -> None:
        """Does nothing, because the daemons' supervisor restarts them."""


class Freeze(Maker[Sidecars]):
    async def inject(self) -> None:
        await self.ask("signal", daemon=self.fault.daemon, number=_SIGSTOP)

    async def confirm(self) -> bool:
        return all(await self.ask("are_stopped", daemon=self.fault.daemon))

    async def heal(self) -> None:
        await self.ask("signal", daemon=self.fault.daemon, number=_SIGCONT)


class Descriptors(Maker[Sidecars]):
    async def inject(self) -> None:
        limits = {"fault": self.fault.id, "daemon": self.fault.daemon, "spare": self.how.spare_descriptors}
        if not all(await self.ask("limit", **limits)):
            raise CannotMake("descriptors can be limited only for a daemon that runs as root")

    async def confirm(self) -> bool:
        return all(await self.ask("are_limited", fault=self.fault.id))

    async def heal(self) -> None:
        await self.ask("unlimit", fault=self.fault.id)


class Script(Maker[Sidecars]):
    _failed_before = False

    async def inject(self) -> None:
        # A check that succeeds without the fault says nothing about the fault.
        self._failed_before = self._failed_before or not await self._check()
        await self._must("inject")

    async def confirm(self) -> bool:
        return self._failed_before and await self._check()

    async def _check(self) -> bool:
        return not any(output.status for output in await self._run("check"))

    async def heal(self) -> None:
        await self._must("undo")

    async def _must(self, key: str) -> None:
        for output in await self._run(key):
            if output.status:
                raise HarnessError(self.how.at(key, f"`{key}` exited with status {output.status}: {output.stderr}"))

    async def _run(self, key: str) -> list[Output]:
        fault, runtime = self.fault, self.runtime
        calls = []
        for host, pids in zip(fault.hosts, await self.ask("pids", daemon=fault.daemon), strict=True):
            values = {"PIDS": " ".join(map(str, pids)), "SPOOL": runtime.deployment.spool or ""}
            calls.append(Call(host, getattr(self.how, key), values, ADMIN))
        try:
            async with asyncio.timeout(_SCRIPT_TIMEOUT_S):
                return list(await asyncio.gather(*map(runtime.execute, calls)))
        except OSError as error:
            raise HarnessError(self.how.at(key, f"`{key}` did not end: {str(error) or 'timed out'}")) from None
