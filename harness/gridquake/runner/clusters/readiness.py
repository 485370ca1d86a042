"""Waits for a new cluster to be ready. If the cluster can never be ready, the cause is named as early as possible."""

import asyncio
import tempfile
from collections import deque
from contextlib import suppress
from pathlib import Path

from gridquake.history.secrets import mask
from gridquake.runtimes.protocol import DaemonStart, HarnessError, Progress
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.protocol import Scheduler

TIMEOUT_S = 120
_POLL_S, _EXAMINE_EVERY_S = 0.1, 1
# A daemon may exit a few times while the other hosts start. A start script may need a moment to open its host.
_EXITS, _EXITING_S, _CLOSED_S = 3, 10, 5
# After this time, the user is told what the harness is waiting for.
_SILENT_S = 15
_PROBE_TIMEOUT_S = 5
_LAST_LINES, _LINE_LENGTH = 6, 300
# A daemon's log is found by this many letters of the daemon's name: `schedd` has SchedLog, and `startd` has StartLog.
_LOG_NAME_LETTERS = 5


class Readiness:
    def __init__(self, scheduler: Scheduler, progress: Progress) -> None:
        self._scheduler = scheduler
        self._runtime = scheduler.runtime
        self._progress = progress
        self._now = asyncio.get_running_loop().time
        self._last_error = "the scheduler does not answer"
        self._starts: list[DaemonStart] = []
        self._exiting_since: dict[tuple[str, str], float] = {}
        self._closed_since: dict[str, float] = {}
        self._told_of: set[str] = set()

    async def wait(self) -> None:
        """Returns when the cluster is ready. Otherwise raises HarnessError, with the cause."""
        began = examined_at = self._now()
        try:
            async with asyncio.timeout(TIMEOUT_S):
                while not await self._is_ready():
                    await self._runtime.check_hosts()
                    if self._now() - examined_at >= _EXAMINE_EVERY_S:
                        await self._examine_daemons()
                        await self._examine_hosts()
                        examined_at = self._now()
                    if self._now() - began >= _SILENT_S and self._is_news("waiting"):
                        self._tell(f"the cluster is not ready yet: {await self._describe_cluster()}")
                    await asyncio.sleep(_POLL_S)
        except TimeoutError:
            cause = await self._describe_cluster()
            raise HarnessError(f"the cluster was not ready after {TIMEOUT_S} s: {cause}") from None

    async def _is_ready(self) -> bool:
        try:
            await self._scheduler.check_ready()
        except (OSError, Refusal) as error:
            if self._runtime.site:
                raise HarnessError(f"the site's scheduler gives no status: {error}") from None
            self._last_error = str(error)
            return False
        return True

    async def _examine_daemons(self) -> None:
        before = {(it.daemon, it.host): it.exits for it in self._starts}
        self._starts = await self._runtime.daemon_starts()
        for start in self._starts:
            if start.exits == before.get(key := (start.daemon, start.host), 0):
                continue
            since = self._exiting_since.setdefault(key, self._now())
            if start.exits < _EXITS:
                continue
            if self._now() - since >= _EXITING_S and not await self._may_be_waiting(start):
                raise HarnessError(f"the cluster cannot start: {await self._describe(start)}")
            if self._is_news(start.daemon):
                self._tell(await self._describe(start))

    async def _may_be_waiting(self, start: DaemonStart) -> bool:
        """Returns whether the daemon may be exiting only because the master, or a service such as a database, is not
        up.
        """
        topology = self._scheduler.topology
        if any(not host.roles for host in topology.hosts.values()):
            return True
        masters = topology.with_role("master")
        probes = [it for it in self._scheduler.probes() if it.host in masters and start.host not in masters]
        for probe in probes:
            with suppress(OSError, Refusal):
                await asyncio.wait_for(probe.send(), _PROBE_TIMEOUT_S)
                return False
        return bool(probes)

    async def _examine_hosts(self) -> None:
        closed: list[str] = []
        with suppress(OSError, Refusal):
            closed = await self._scheduler.closed_hosts()
        self._closed_since = {host: self._closed_since.get(host, self._now()) for host in closed}
        if lasting := [host for host, since in self._closed_since.items() if self._now() - since >= _CLOSED_S]:
            others = f" and {len(lasting) - 1} more" * (len(lasting) > 1)
            cause = f"the scheduler has taken {lasting[0]}{others} out of service: {self._last_error}"
            raise HarnessError(f"the cluster cannot start, because {cause}")

    def _tell(self, text: str) -> None:
        for line in text.splitlines():
            self._progress(line)

    def _is_news(self, subject: str) -> bool:
        is_news = subject not in self._told_of
        self._told_of.add(subject)
        return is_news

    async def _describe_cluster(self) -> str:
        one_of_each = {it.daemon: it for it in reversed(self._starts) if it.exits >= _EXITS or not it.is_running}
        return "\n".join([self._last_error, *[await self._describe(start) for start in one_of_each.values()]])

    async def _describe(self, start: DaemonStart) -> str:
        what = f"has exited at least {start.exits} times" if start.exits > 1 else "is not running"
        lines = [f"the {start.daemon} daemon on {start.host} {what}"]
        with tempfile.TemporaryDirectory() as folder:
            await self._runtime.copy_logs(start.host, Path(folder))
            logs = {path.name.removeprefix(f"{start.host}."): path for path in sorted(Path(folder).iterdir())}
            output = logs.pop("log", None)
            own = {
                name: path for name, path in logs.items() if start.daemon[:_LOG_NAME_LETTERS].lower() in name.lower()
            }
            for name, path in ({"the host's output": output} | (own or logs)).items():
                if path and (last := _last_lines(path)):
                    lines += [f"the last lines of {name}:", *last]
        return "\n".join(lines)


def _last_lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8", errors="replace") as file:
        last = "".join(deque(filter(str.strip, file), _LAST_LINES))
    return [f"  {line[:_LINE_LENGTH]}" for line in mask(last).splitlines()]
