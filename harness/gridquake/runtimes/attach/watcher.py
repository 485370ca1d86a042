"""Reads the witnesses' records from the shared folder. If the site allows, it also watches the hosts' processes."""

import asyncio
import shlex
import time
from dataclasses import dataclass
from math import inf

from gridquake.history.events import Aspect, SkewMeasured
from gridquake.history.recorder import Recorder
from gridquake.runtimes.attach.snapshot import Snapshot, script_for
from gridquake.runtimes.protocol import HarnessError
from gridquake.runtimes.reports import record_report
from gridquake.runtimes.shell import Shells
from gridquake.runtimes.sidecar.tracker import STEP_S, Event, Tracker

_READ = """cd {folder} && echo {now} >now.new && mv now.new now && for log in *.host; do
    [ -e "$log" ] || continue
    case $log in {cases} *) read=0 ;; esac
    echo "/${{log%.host}}"; tail -n +$((read + 1)) "./$log"; echo
done"""


@dataclass
class WatchedHost:
    name: str
    # The name that the host's witnesses use for the host.
    kernel_name: str
    tracker: Tracker
    # The name that opens a shell on the host. This is None if the host cannot be reached.
    reached_as: str | None = None
    lines_read: int = 0
    # Converts the host's uptime to the history's clock. This is a lower bound, so skew never puts an event too late.
    offset: float = -inf
    skew: tuple[float, float] = (-inf, inf)

    def was_at_least(self, history_time: float, uptime: float) -> None:
        self.offset = max(self.offset, history_time - uptime - STEP_S)


class Watcher:
    def __init__(
        self, shells: Shells, folder: str, hosts: list[WatchedHost], sees: tuple[Aspect, ...], recorder: Recorder
    ) -> None:
        self._shells = shells
        self._folder = folder
        self._hosts = hosts
        # If one machine has several roles, the jobs belong to the last role, which is the agent.
        self._writers = {host.kernel_name: host for host in hosts}
        self._watches = tuple(aspect for aspect in sees if aspect != "witnesses")
        self._recorder = recorder
        self._turn = asyncio.Lock()
        self._previous_round = 0.0

    async def look(self) -> None:
        async with self._turn:
            recorder, began = self._recorder, self._recorder.now()
            reachable = [host for host in self._hosts if self._watches and host.reached_as is not None]
            changes = await asyncio.gather(*(self._look_at(host, began) for host in reachable))
            read_at = recorder.now()
            newcomers = await self._read_logs(read_at)
            for host, its_changes in zip(reachable, changes, strict=True):
                record_report(recorder, host.name, its_changes, host.offset)
            recorder.vouch("witness", ("witnesses",), 0, read_at)
            if self._watches:
                # The process of a job that has just started has not been looked at yet.
                recorder.vouch("watcher", self._watches, 0, self._previous_round if newcomers else began)
            self._previous_round = began

    async def _look_at(self, host: WatchedHost, asked_at: float) -> list[Event]:
        assert host.reached_as is not None
        snapshot = Snapshot((await self._shells.ask(host.reached_as, script_for(host.tracker))).stdout)
        host.was_at_least(asked_at, snapshot.uptime)
        return host.tracker.look(snapshot, snapshot.uptime)

    async def _read_logs(self, now: float) -> bool:
        """Records the witnesses' new lines, and returns whether a job has started."""
        cases = "".join(f"{shlex.quote(name)}.host) read={host.lines_read} ;; " for name, host in self._writers.items())
        script = _READ.format(folder=self._folder, now=f"{now:.3f}", cases=cases)
        printed, started = await self._shells.must("", script, "read the witnesses' records"), False
        for part in f"\n{printed}/".split("\n/")[1:-1]:
            # The last piece is a line that is still being written, or nothing.
            hostname, *lines, _ = part.split("\n")
            host = self._host_called(hostname)
            host.lines_read += len(lines)
            for line in lines:
                if line.startswith("clock "):
                    self._compare_clocks(host, *map(float, line.split()[1:]))
            witnessed = list(host.tracker.read(line.encode() for line in lines))
            started |= any(event["did"] == "start" for event in witnessed)
            record_report(self._recorder, host.name, witnessed + self._presumed_gone(witnessed), host.offset)
        return started

    def _presumed_gone(self, witnessed: list[Event]) -> list[Event]:
        exits = [] if self._watches else [event for event in witnessed if event["did"] == "exit"]
        return [event | {"type": "process-seen", "state": "gone"} for event in exits]

    def _host_called(self, hostname: str) -> WatchedHost:
        if hostname not in self._writers:
            if self._watches:
                raise HarnessError(
                    f"a job ran on {hostname}, which is not among the site's `hosts`, and is not watched"
                )
            short = hostname.partition(".")[0]
            names = [host.name for host in self._hosts if host.kernel_name.partition(".")[0] == short]
            self._writers[hostname] = WatchedHost(names[-1] if names else hostname, hostname, Tracker({}))
        return self._writers[hostname]

    def _compare_clocks(self, host: WatchedHost, uptime: float, heard: float, wall: float) -> None:
        host.was_at_least(heard, uptime)
        now = self._recorder.now()
        zero, (least, most) = time.time() - now, host.skew
        # `date` rounds down to a whole second.
        host.skew = max(least, wall - zero - now), min(most, wall + 1 - zero - uptime - host.offset)
        if host.skew[1] - host.skew[0] < most - least - 0.1:
            self._recorder.record("watcher", SkewMeasured(host.name, round(host.skew[0], 2), round(host.skew[1], 2)))
