"""Runs daemons and jobs as child processes."""

import asyncio
import ctypes
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from signal import SIGKILL

# The `exit` keeps the shell from replacing itself with the job.
_RUNNER = ["sh", "-c", 'trap : TERM; "$@"; exit', "runner"]
_LIBC, _SYS_PIDFD_OPEN = ctypes.CDLL(None, use_errno=True), 434


class ChildProcess:
    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self._child = child

    def signal_group(self, signal: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal)

    def kill_descendants(self) -> None:
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(ProcessLookupError):
                # Each job has a group of its own.
                if os.getsid(pid := int(entry.name)) == self._child.pid != (group := os.getpgid(pid)):
                    os.killpg(group, SIGKILL)

    async def wait(self) -> int:
        loop, exited = asyncio.get_running_loop(), asyncio.Event()
        handle = _pidfd_open(self._child.pid)
        loop.add_reader(handle, exited.set)
        try:
            await exited.wait()
        finally:
            loop.remove_reader(handle)
            os.close(handle)
        return self._child.wait()


class ProcessLauncher:
    def __init__(self, hostname: str) -> None:
        self._environment = {**os.environ, "GRIDQUAKE_HOST": hostname}

    def start_daemon(self, name: str) -> ChildProcess:
        # Start this same program again, with the daemon's name as its only argument.
        program = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
        return ChildProcess(subprocess.Popen([*program, name], start_new_session=True))

    def start_job(self, argv: Sequence[str]) -> ChildProcess:
        if not shutil.which(argv[0]) or any("\0" in argument for argument in argv):
            raise FileNotFoundError(f"{argv[0]!r} cannot be run")
        runner = subprocess.Popen([*_RUNNER, *argv], stdin=subprocess.DEVNULL, env=self._environment, process_group=0)
        return ChildProcess(runner)


def _pidfd_open(pid: int) -> int:
    """Calls pidfd_open directly. A Python that is built for old kernels, such as conda's, has no `os.pidfd_open`."""
    if (handle := int(_LIBC.syscall(_SYS_PIDFD_OPEN, pid, 0))) < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return handle
