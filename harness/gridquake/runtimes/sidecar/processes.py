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


def waits_for_a_core(pid: int) -> dict[str, float]:
    """For each thread: how long, in all its life, it has been ready to run and was not let."""
    waits = {}
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                waits[thread.name] = int((thread / "schedstat").read_bytes().split()[1]) / 1e9
    return waits
