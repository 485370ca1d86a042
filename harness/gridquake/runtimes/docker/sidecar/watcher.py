"""Reports what the witnesses write, and what becomes of their processes and of the daemons."""

import os
import re
import signal
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .processes import Process, count_descriptors, look_at, matching

Event = dict[str, Any]

_ROUND_S = 0.05
# Witnesses and /proc give times in steps of this size, rounded down.
_STEP_S = 0.01
_RECORD = re.compile(rb"([0-9.]+) ([\w.-]+) ([0-9]+) (start|beat|exit) ?([0-9]*)")


def clock() -> float:
    """The clock behind /proc/uptime."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@dataclass
class _Attempt:
    job: str
    started_at: float
    # When it was last known to be in this state.
    seen_at: float
    state: str = "running"


@dataclass
class _Daemon:
    pattern: str
    process: Process | None = None
    last_seen_at: float = 0.0


class Watcher:
    def __init__(self, send: Callable[[Event], None]) -> None:
        self._send = send
        self._attempts: dict[int, _Attempt] = {}
        self._daemons: dict[str, _Daemon] = {}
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
        self._daemons = {name: _Daemon(pattern) for name, pattern in daemons.items()}
        threading.Thread(target=self._watch, args=(sample_s, stall_s), daemon=True).start()

    def tell(self, jobs: list[str]) -> None:
        for job in jobs:
            (self._folder / "told" / job).touch()

    def kill(self, daemon: str | None) -> bool:
        """Returns once the harness has been told of the deaths, and says whether there were any."""
        victims = [(d, d.process) for name, d in self._daemons.items() if d.process and daemon in (None, name)]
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
            # A process is looked at before the log is read again, so that its exit comes before its end.
            changes = list(self._look_at_attempts(now))
            events += [*self._read_log(), *changes, *self._look_at_daemons(previous, now)]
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
        for record in filter(None, map(_RECORD.fullmatch, lines)):
            stamp, job, pid, did, status = (field.decode() for field in record.groups())
            if did == "start":
                self._attempts[int(pid)] = _Attempt(job, float(stamp), float(stamp))
            fields = {"job": job, "attempt": pid, "did": did, "exit_code": int(status) if status else None}
            yield {"type": "witnessed", "earliest": float(stamp), **fields}

    def _look_at_attempts(self, now: float) -> Iterator[Event]:
        for pid, attempt in list(self._attempts.items()):
            process = look_at(pid)
            gone = not process or process.started_at > attempt.started_at + _STEP_S
            state = "gone" if gone else "stopped" if process and process.stopped else "running"
            if state != attempt.state:
                fields = {"job": attempt.job, "attempt": pid, "state": state}
                yield {"type": "process-seen", "earliest": attempt.seen_at, **fields}
            attempt.state, attempt.seen_at = state, now
            if gone:
                del self._attempts[pid]

    def _look_at_daemons(self, previous: float, now: float) -> Iterator[Event]:
        for name, daemon in self._daemons.items():
            if daemon.process:
                process = look_at(daemon.process.pid)
                if process and process.started_at == daemon.process.started_at:
                    daemon.last_seen_at = now
                    continue
                yield {"type": "daemon-exited", "earliest": previous, "daemon": name}
            # A worker that the daemon forked has the same command line, but began while the daemon lived.
            successors = (p for p in matching(daemon.pattern) if p.started_at >= daemon.last_seen_at - _STEP_S)
            daemon.process = min(successors, key=lambda p: (p.started_at, p.pid), default=None)
            if daemon.process:
                yield {"type": "daemon-started", "earliest": daemon.process.started_at, "daemon": name}

    def _sample(self, now: float) -> Iterator[Event]:
        for name, daemon in self._daemons.items():
            if daemon.process and (process := look_at(daemon.process.pid)):
                usage = {"memory_bytes": process.memory_bytes, "threads": process.threads}
                usage["descriptors"] = count_descriptors(process.pid)
                yield {"type": "resources-seen", "earliest": now, "daemon": name, **usage}
