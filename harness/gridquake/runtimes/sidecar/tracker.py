"""Tracks one host's jobs and daemons from one look to the next. Events are dicts, timed by the host's own clock."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from .processes import Process

Event = dict[str, Any]

# Witnesses and /proc give times in steps of this size, rounded down.
STEP_S = 0.01
_EXEC_S = 1
_RECORD = re.compile(rb"([0-9.]+) ([\w.-]+) ([0-9]+) (start|beat|exit|fork) ?([0-9]*)(?: ?@([\w.-]*))?")


class Table(Protocol):
    """A host's processes."""

    def look_at(self, pid: int) -> Process | None: ...

    def matching(self, pattern: str) -> Iterator[Process]: ...


@dataclass
class _Attempt:
    # The event fields that identify the attempt.
    whose: Event
    started_at: float
    # When the attempt was last seen in its current state.
    seen_at: float
    state: str = "running"


@dataclass
class Daemon:
    pattern: str
    process: Process | None = None
    last_seen_at: float = 0.0
    # The parent of the daemon's previous process, and when that process was found to have gone.
    parent: int = 0
    missed_at: float = 0.0

    def is_succeeded_by(self, process: Process, now: float) -> bool:
        """Returns whether this process is the restarted daemon.

        A child that the old daemon forked has the same command line, until the child starts another program.
        """
        may_be_its_fork = process.started_at <= self.missed_at and process.parent != self.parent
        is_new = process.started_at >= self.last_seen_at - STEP_S
        return is_new and (not may_be_its_fork or now - self.missed_at > _EXEC_S)


class Tracker:
    def __init__(self, patterns: dict[str, str]) -> None:
        self.attempts: dict[int, _Attempt] = {}
        self.daemons = {name: Daemon(pattern) for name, pattern in patterns.items()}
        self._previous_look = 0.0

    def read(self, lines: Iterable[bytes]) -> Iterator[Event]:
        """Yields the events in whole lines of the witnesses' log."""
        for record in filter(None, map(_RECORD.fullmatch, lines)):
            stamp, job, pid, did, status, host = (field.decode() for field in record.groups(b""))
            whose = {"job": job, "attempt": pid} | ({"host": host} if host else {})
            if did in ("start", "fork"):
                self.attempts[int(pid)] = _Attempt(whose, float(stamp), float(stamp))
            fields = whose | {"did": did, "exit_code": int(status) if status else None}
            yield {"type": "witnessed", "earliest": float(stamp), **fields}

    def look(self, table: Table, now: float) -> list[Event]:
        """Returns the changes since the previous look.

        Read the log again before you report the changes, so that a job's exit comes before the end of its process.
        """
        changes = [*self._look_at_attempts(table, now), *self._look_at_daemons(table, now)]
        self._previous_look = now
        return changes

    def _look_at_attempts(self, table: Table, now: float) -> Iterator[Event]:
        for pid, attempt in list(self.attempts.items()):
            process = table.look_at(pid)
            gone = not process or process.started_at > attempt.started_at + STEP_S
            state = "gone" if gone else "stopped" if process and process.stopped else "running"
            if state != attempt.state:
                yield {"type": "process-seen", "earliest": attempt.seen_at, "state": state, **attempt.whose}
            attempt.state, attempt.seen_at = state, now
            if gone:
                del self.attempts[pid]

    def _look_at_daemons(self, table: Table, now: float) -> Iterator[Event]:
        for name, daemon in self.daemons.items():
            if daemon.process:
                process = table.look_at(daemon.process.pid)
                if process and process.started_at == daemon.process.started_at:
                    daemon.last_seen_at = now
                    continue
                daemon.parent, daemon.missed_at = daemon.process.parent, now
                yield {"type": "daemon-exited", "earliest": self._previous_look, "daemon": name}
            successors = (it for it in table.matching(daemon.pattern) if daemon.is_succeeded_by(it, now))
            daemon.process = found = min(successors, key=lambda p: (p.started_at, p.pid), default=None)
            if found:
                yield {"type": "daemon-started", "earliest": found.started_at, "daemon": name, "pid": found.pid}
