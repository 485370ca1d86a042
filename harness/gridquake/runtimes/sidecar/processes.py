"""The host's processes, as /proc shows them."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

# The same on every Linux.
_TICKS_PER_S = 100
_MOST_LIBRARY_BYTES = 2**14
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class Process(NamedTuple):
    pid: int
    stopped: bool
    # With the pid, this identifies it.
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
    """None if it has ended, reaped or not."""
    fields = stat.rpartition(b")")[2].split()
    if not fields or fields[0] in (b"Z", b"X"):
        return None
    started_at = int(fields[19]) / _TICKS_PER_S
    usage = int(fields[17]), int(fields[21]) * _PAGE_BYTES, (int(fields[11]) + int(fields[12])) / _TICKS_PER_S
    return Process(pid, fields[0] in (b"T", b"t"), started_at, *usage, int(fields[1]))


def everyone() -> list[int]:
    return [int(folder.name) for folder in Path("/proc").glob("[0-9]*")]


class Table:
    """The processes of a host at one look. Their command lines are read only while a daemon has to be found."""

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
    # Since Linux 6.2 the folder's size is the count. Before, we may list only our own user's.
    folder = Path(f"/proc/{pid}/fd")
    with suppress(OSError):
        return folder.stat().st_size or len(list(folder.iterdir()))
    return 0


def open_files(pid: int) -> Iterator[str]:
    """Raises PermissionError for a process that we may not trace."""
    with suppress(FileNotFoundError, ProcessLookupError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                yield str(descriptor.readlink())


def udp_sockets(port: int) -> set[str]:
    """The sockets on a local port, by the names that `open_files` gives them."""
    tables = (table.read_text(encoding="ascii") for table in Path("/proc/net").glob("udp*"))
    rows = (line.split() for table in tables for line in table.splitlines())
    return {f"socket:[{row[9]}]" for row in rows if row[1].endswith(f":{port:04X}")}


def library_data(pid: int, library: str) -> bytes:
    """The variables of a library that the process has loaded. It is empty if they cannot be read."""
    with suppress(OSError), Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_bytes().splitlines():
            addresses, mode, *_, path = line.split()
            if b"w" in mode and path.endswith(library.encode()):
                memory.seek(int(addresses.split(b"-")[0], 16))
                # The variables that start as zero come next, in a mapping that has no name.
                return memory.read(_MOST_LIBRARY_BYTES)
    return b""


def waits_for_a_core(pid: int) -> dict[str, float]:
    """For each thread: how long, in all its life, it has been ready to run and was not let."""
    waits = {}
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                waits[thread.name] = int((thread / "schedstat").read_bytes().split()[1]) / 1e9
    return waits
