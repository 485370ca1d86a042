"""Signals and limits for the daemons that the watcher has found."""

import os
import resource
from collections.abc import Callable
from contextlib import suppress

from . import processes
from .tracker import Daemon

# With fewer descriptors, a job that inherits the limit could not write its record.
_LEAST_DESCRIPTORS = 16


class Daemons:
    def __init__(self, known: Callable[[], dict[str, Daemon]]) -> None:
        self._known = known
        # For each fault and process: the original limits, and the lowered limit.
        self._limits: dict[int, dict[int, tuple[tuple[int, int], int]]] = {}

    def pids(self, daemon: str | None) -> list[int]:
        return [it.process.pid for name, it in self._known().items() if it.process and daemon in (None, name)]

    def signal(self, daemon: str | None, number: int) -> None:
        for pid in self.pids(daemon):
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def are_stopped(self, daemon: str | None) -> bool:
        found = [processes.look_at(pid) for pid in self.pids(daemon)]
        return bool(found) and all(process and process.stopped for process in found)

    def limit(self, fault: int, daemon: str | None, spare: int) -> bool:
        """Lowers the daemons' descriptor limit, and returns whether that was permitted.

        The sidecar lacks the capability to change the limit of a daemon that does not run as root.
        """
        self._limits[fault] = {}
        for pid in self.pids(daemon):
            try:
                before = resource.prlimit(pid, resource.RLIMIT_NOFILE)
            except PermissionError:
                return False
            most = min(before[0], max(processes.count_descriptors(pid) + spare, _LEAST_DESCRIPTORS))
            resource.prlimit(pid, resource.RLIMIT_NOFILE, (most, before[1]))
            self._limits[fault][pid] = before, most
        return True

    def are_limited(self, fault: int) -> bool:
        limits = self._limits.get(fault, {}).items()
        with suppress(ProcessLookupError):
            is_lower = any(most < before[0] for _, (before, most) in limits)
            return is_lower and all(resource.prlimit(pid, resource.RLIMIT_NOFILE)[0] <= it[1] for pid, it in limits)
        # A daemon has already died because of the limit.
        return True

    def unlimit(self, fault: int) -> None:
        for pid, (before, _) in self._limits.pop(fault).items():
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_NOFILE, before)
