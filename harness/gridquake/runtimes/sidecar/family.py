"""The processes of a `local` host, which all descend from its sidecar. The sidecar adopts orphans, so none escapes."""

import ctypes
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

from . import processes

_PR_SET_CHILD_SUBREAPER = 36
_POLL_S = 0.02


class Family:
    def __init__(self) -> None:
        if ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
            raise OSError("this kernel will not let a process adopt its orphans")
        self._first: subprocess.Popen[bytes] | None = None
        self._status: int | None = None
        self._starting = threading.Lock()
        threading.Thread(target=self._reap, daemon=True).start()

    def start(self, command: str, environment: dict[str, str], folder: str, log: str) -> None:
        """Starts the host's first process, unless that process is already running."""
        with self._starting, Path(log).open("ab") as output:
            if not self._first or self._status is not None:
                streams = {"stdin": subprocess.DEVNULL, "stdout": output.fileno(), "stderr": subprocess.STDOUT}
                self._first = subprocess.Popen(["sh", "-c", command], env=environment, cwd=folder, **streams)  # type: ignore[call-overload]
                self._status = None

    def status(self) -> int | None:
        """Returns the exit status of the host's first process, or None if that process has not ended."""
        return self._status

    def members(self) -> list[int]:
        children: dict[int, list[int]] = {}
        for process in filter(None, map(processes.look_at, processes.everyone())):
            children.setdefault(process.parent, []).append(process.pid)
        found = list(children.pop(os.getpid(), []))
        for pid in found:
            found += children.pop(pid, [])
        return found

    def kill_all(self) -> None:
        out_of_reach: set[int] = set()
        while members := set(self.members()) - out_of_reach:
            for pid in members:
                try:
                    os.kill(pid, signal.SIGKILL)
                except OSError:
                    # The process has gone, or now belongs to another user.
                    out_of_reach.add(pid)

    def _reap(self) -> None:
        while True:
            try:
                pid, status = os.wait()
            except ChildProcessError:
                time.sleep(_POLL_S)
                continue
            with self._starting:
                if self._first and pid == self._first.pid:
                    # As in a container, all other processes end when the first process ends.
                    self.kill_all()
                    self._status = self._first.returncode = os.waitstatus_to_exitcode(status)
