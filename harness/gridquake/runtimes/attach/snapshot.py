"""A snapshot of a host's processes. Reading the snapshot needs only `grep`."""

import re
from collections.abc import Iterator

from gridquake.runtimes.protocol import HarnessError
from gridquake.runtimes.sidecar.processes import Process, parse_stat
from gridquake.runtimes.sidecar.tracker import Tracker

_LINE = re.compile(r"^/proc/([0-9]+)/(stat|cmdline):(.*)", re.MULTILINE)


def script_for(tracker: Tracker) -> str:
    """Returns the script that takes a snapshot. The script reads all processes only while a daemon is missing."""
    daemons = [daemon.process for daemon in tracker.daemons.values()]
    pids = [*tracker.attempts, *(process.pid for process in daemons if process)]
    files = [f"/proc/{pid}/stat" for pid in pids] if all(daemons) else ["/proc/[0-9]*/stat", "/proc/[0-9]*/cmdline"]
    return f"grep -Has '' /proc/uptime {' '.join(files)} | tr '\\0' ' '"


class Snapshot:
    def __init__(self, printed: str) -> None:
        if not (uptime := re.match(r"/proc/uptime:([0-9.]+)", printed)):
            raise HarnessError(f"a host's /proc could not be read: {printed[:200]!r}")
        self.uptime = float(uptime[1])
        self._files = {(int(pid), name): text for pid, name, text in _LINE.findall(printed)}

    def look_at(self, pid: int) -> Process | None:
        return parse_stat(pid, self._files.get((pid, "stat"), "").encode())

    def matching(self, pattern: str) -> Iterator[Process]:
        for (pid, name), text in self._files.items():
            if name == "cmdline" and re.search(pattern, text.strip()) and (process := self.look_at(pid)):
                yield process
