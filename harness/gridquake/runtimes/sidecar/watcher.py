"""Reports what the witnesses write, and what becomes of their processes and of the daemons."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import processes
from .tracker import Event, Tracker

_ROUND_S = 0.05


def clock() -> float:
    """The clock behind /proc/uptime."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Watcher:
    def __init__(self, send: Callable[[Event], None]) -> None:
        self._send = send
        self._tracker = Tracker({})
        self._unfinished_line = b""
        self._reporting = threading.Condition()

    def install(self, folder: str, script: str) -> None:
        self._folder = Path(folder)
        self._folder.chmod(0o755)
        (self._folder / "told").mkdir(mode=0o755)
        (self._folder / "witness.sh").write_text(script, encoding="utf-8")
        log = self._folder / "witness.log"
        log.touch()
        log.chmod(0o666)
        self._log = log.open("rb")

    def start(self, daemons: dict[str, str], sample_s: float, stall_s: float) -> None:
        self._tracker = Tracker(daemons)
        threading.Thread(target=self._watch, args=(sample_s, stall_s), daemon=True).start()

    def tell(self, jobs: list[str]) -> None:
        for job in jobs:
            (self._folder / "told" / job).touch()

    def kill(self, daemon: str | None) -> bool:
        """Returns once the harness has been told of the deaths, and says whether there were any."""
        victims = [(d, d.process) for name, d in self._tracker.daemons.items() if d.process and daemon in (None, name)]
        for _, process in victims:
            os.kill(process.pid, signal.SIGKILL)
        with self._reporting:
            died = self._reporting.wait_for(lambda: all(d.process is not p for d, p in victims), timeout=10)
            # The round that noticed may not have been sent yet.
            self._reporting.wait(timeout=10)
        return died and bool(victims)

    def _watch(self, sample_s: float, stall_s: float) -> None:
        previous, sampled_at = 0.0, 0.0
        while True:
            now = clock()
            events = list(self._read_log())
            changes = self._tracker.look(processes, now)
            events += [*self._read_log(), *changes]
            if previous and now - previous > _ROUND_S + stall_s:
                events.append({"type": "machine-stalled", "earliest": previous + _ROUND_S})
            if now - sampled_at >= sample_s:
                events += self._sample(sampled_at := now)
            with self._reporting:
                self._send({"events": events, "until": now})
                self._reporting.notify_all()
            previous = now
            time.sleep(_ROUND_S)

    def _read_log(self) -> Iterator[Event]:
        *lines, self._unfinished_line = (self._unfinished_line + self._log.read()).split(b"\n")
        return self._tracker.read(lines)

    def _sample(self, now: float) -> Iterator[Event]:
        for name, daemon in self._tracker.daemons.items():
            if daemon.process and (process := processes.look_at(daemon.process.pid)):
                usage = {"memory_bytes": process.memory_bytes, "threads": process.threads}
                usage["descriptors"] = processes.count_descriptors(process.pid)
                yield {"type": "resources-seen", "earliest": now, "daemon": name, **usage}
