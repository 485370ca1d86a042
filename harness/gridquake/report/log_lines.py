"""The lines of the daemons' logs in a run's folder that are nearest to its moments of interest."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, tzinfo
from functools import cache
from heapq import nsmallest
from pathlib import Path
from typing import NamedTuple

from gridquake.history.errors import InputError
from gridquake.history.jsonl import Header
from gridquake.logs.clock import ISO, SLASHED, SYSLOG, Clock
from gridquake.logs.files import LogFile
from gridquake.report.focus import Focus
from gridquake.report.text import clean

_MOST_LINES, _MOST_FILES, _LONGEST_LINE = 3000, 80, 400
# A line with no stamp belongs with the one above it, as in a traceback, unless there are very many.
_MOST_UNSTAMPED = 40
# A stamp further from the run than this is a date that the line speaks of, or a clock that a fault has moved.
_FURTHEST_S = 120
_VIRTUAL_STAMP = re.compile(r"(\d+\.\d+) ")
# Virtual time starts near 0, and Unix time passed this in 2001.
_LEAST_UNIX_TIME = 1e9


class Line(NamedTuple):
    at: float
    file: int
    number: int
    text: str


class Logs(NamedTuple):
    # Each as its host and its name.
    files: list[tuple[str, str]]
    lines: list[Line]
    is_whole: bool


def nearest_lines(folder: Path, header: Header, end: float, focus: Focus, zone: tzinfo | None) -> Logs:
    found = [(host, entry.name) for entry in os.scandir(folder) if (host := _host_of(entry, header))]
    found.sort(key=lambda file: (file[0] not in focus.hosts, "agent" in header.roles[file[0]], file))
    ranked: list[tuple[int, Line]] = []
    for index, (_, name) in enumerate(files := found[:_MOST_FILES]):
        lines = _stamped(folder / name, index, header.started_at or 0, end, zone)
        # Files take turns, so that a talkative daemon does not crowd the others out.
        ranked += enumerate(nsmallest(_MOST_LINES + 1, lines, key=lambda line: focus.distance(line.at, line.at)))
    kept = sorted(line for _, line in sorted(ranked)[:_MOST_LINES])
    return Logs(
        [(clean(host), clean(name)) for host, name in files],
        # Masked before it is cut, as half a secret might not be known for one.
        [Line(round(at, 3), file, number, _shortened(clean(text))) for at, file, number, text in kept],
        len(found) <= _MOST_FILES and len(ranked) <= _MOST_LINES,
    )


def zone_of(runtime: str | None) -> tzinfo | None:
    """Containers keep UTC, whatever this machine does."""
    return None if runtime == "local" else UTC


def _host_of(entry: os.DirEntry[str], header: Header) -> str | None:
    """Files are named HOST.NAME, and a host's name may have dots of its own."""
    if not entry.is_file(follow_symlinks=False) or not entry.stat().st_size:
        return None
    hosts = (entry.name[: dot.start()] for dot in re.finditer(r"\.", entry.name))
    return max((host for host in hosts if host in header.roles), key=len, default=None)


def _stamped(path: Path, index: int, zero: float, end: float, zone: tzinfo | None) -> Iterator[Line]:
    is_virtual = zero < _LEAST_UNIX_TIME
    clock, find = Clock(zone, zero + end), (_VIRTUAL_STAMP if is_virtual else _wall_stamp()).match
    at, unstamped = 0.0, _MOST_UNSTAMPED
    with suppress(InputError):
        for number, text in LogFile(path, path.name).numbered_lines():
            unstamped += 1
            if stamp := find(text):
                try:
                    at = (float(stamp[1]) if is_virtual else clock.read(stamp[1]) + int(stamp[2] or 0) / 1000) - zero
                except ValueError:
                    continue
                unstamped, text = 0, text[stamp.end() :] if stamp.start(1) <= 1 else text
            if unstamped < _MOST_UNSTAMPED and -_FURTHEST_S <= at <= end + _FURTHEST_S:
                yield Line(at, index, number, text.replace("\t", "    "))


@cache
def _wall_stamp() -> re.Pattern[str]:
    """The second group is the milliseconds that Python's logging puts after a comma."""
    return re.compile(rf".{{0,24}}?({ISO}|{SLASHED}|{SYSLOG})(?:,(\d{{3}}))?[\]|]? ?")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
