"""The host's processes, as /proc shows them."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

# This value is the same on every Linux.
_TICKS_PER_S = 100
_MOST_LIBRARY_BYTES = 2**14
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class Process(NamedTuple):
    pid: int
    stopped: bool
    # The pid and the start time together identify a process.
    started_at: float
    threads: int
    memory_bytes: int
    cpu_s: float
    parent: int


def look_at(pid: int) -> Process | None:
    try:
        return parse_stat(pid, Path(f"/proc/{pid}/stat").read_bytes())
    except (FileNotFoundError, ProcessLookupError):
        return None


def parse_stat(pid: int, stat: bytes) -> Process | None:
    """Parses /proc/PID/stat. Returns None if the process has ended, even if it is still a zombie."""
    fields = stat.rpartition(b")")[2].split()
    if not fields or fields[0] in (b"Z", b"X"):
        return None
    started_at = int(fields[19]) / _TICKS_PER_S
    usage = int(fields[17]), int(fields[21]) * _PAGE_BYTES, (int(fields[11]) + int(fields[12])) / _TICKS_PER_S
    return Process(pid, fields[0] in (b"T", b"t"), started_at, *usage, int(fields[1]))


def everyone() -> list[int]:
    return [int(folder.name) for folder in Path("/proc").glob("[0-9]*")]


class Table:
    """A host's processes at one moment. Command lines are read only while a daemon is missing."""

    look_at = staticmethod(look_at)

    def __init__(self, members: Callable[[], list[int]]) -> None:
        self._members = members

    def matching(self, pattern: str) -> Iterator[Process]:
        found = (pid for pid, command in self._commands.items() if re.search(pattern, command))
        return filter(None, map(look_at, found))

    @cached_property
    def _commands(self) -> dict[int, str]:
        commands = {}
        for pid in self._members():
            with suppress(FileNotFoundError, ProcessLookupError):
                command = Path(f"/proc/{pid}/cmdline").read_bytes()
                commands[pid] = command.replace(b"\0", b" ").decode(errors="replace").strip()
        return commands


def count_descriptors(pid: int) -> int:
    # Since Linux 6.2, the folder's size is the count. On older kernels, we can count only for our own user.
    folder = Path(f"/proc/{pid}/fd")
    with suppress(OSError):
        return folder.stat().st_size or len(list(folder.iterdir()))
    return 0


def open_files(pid: int) -> Iterator[str]:
    """Yields the names of a process's open files. Raises PermissionError if we may not trace the process."""
    with suppress(FileNotFoundError, ProcessLookupError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                yield str(descriptor.readlink())


def udp_sockets(port: int) -> set[str]:
    """Returns the sockets on a local port, named as `open_files` names them."""
    tables = (table.read_text(encoding="ascii") for table in Path("/proc/net").glob("udp*"))
    rows = (line.split() for table in tables for line in table.splitlines())
    return {f"socket:[{row[9]}]" for row in rows if row[1].endswith(f":{port:04X}")}


def library_data(pid: int, library: str) -> bytes:
    """Returns the memory that holds a loaded library's variables, or no bytes if that memory cannot be read."""
    with suppress(OSError), Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_bytes().splitlines():
            addresses, mode, *_, path = line.split()
            if b"w" in mode and path.endswith(library.encode()):
                memory.seek(int(addresses.split(b"-")[0], 16))
                # The variables that start as zero come next, in a mapping that has no name.
                return memory.read(_MOST_LIBRARY_BYTES)
    return b""


def waits_for_a_core(pid: int) -> dict[str, float]:
    """Returns, for each thread, the total seconds that the thread was ready to run but had no core."""
    waits = {}
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                waits[thread.name] = int((thread / "schedstat").read_bytes().split()[1]) / 1e9
    return waits
