"""Selects the lines of the daemons' logs that are nearest to a run's moments of interest."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cache
from itertools import zip_longest
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from gridquake.history.jsonl import Header
from gridquake.logs.clock import ISO, SLASHED, SYSLOG, Clock
from gridquake.report.focus import Focus
from gridquake.report.job_ids import JobIds
from gridquake.report.text import clean

_MOST_LINES, _MOST_HOSTS, _MOST_FILES, _LONGEST_LINE = 3000, 12, 120, 400
# Lines about the evidence's jobs are kept from the whole run. If the run has few jobs, this applies to all jobs.
_MOST_LINES_ABOUT_JOBS, _FEW_JOBS = 1000, 30
_PERIOD = attrgetter("at", "at")
# A line with no stamp takes the time of the line above, as in a traceback, for at most this many lines.
_MOST_UNSTAMPED = 40
# A date inside a line is not the line's stamp if it is further than this from the run.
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
    # The host and the name of each file.
    files: list[tuple[str, str]]
    lines: list[Line]
    # For each line, the jobs whose ids are in the line.
    jobs: list[list[str]]
    # Whether these are all the lines that the files have.
    is_whole: bool


def nearest_lines(folder: Path, header: Header, end: float, focus: Focus, ids: JobIds, zone: tzinfo | None) -> Logs:
    found = sorted((host, entry.name) for entry in os.scandir(folder) if (host := _host_of(entry, header)))
    hosts = _hosts_worth_reading([*dict.fromkeys(host for host, _ in found)], header, focus)
    files = [file for host in hosts for file in found if file[0] == host][:_MOST_FILES]
    followed = {job: its for job, its in ids.by_job.items() if job in focus.jobs or len(ids.by_job) <= _FEW_JOBS}
    reader = _Reader(header.started_at or 0, end, zone, JobIds(followed))
    each = [
        focus.nearest(reader.lines(folder / name, index), _MOST_LINES + 1, _PERIOD)
        for index, (_, name) in enumerate(files)
    ]
    kept = [line for lines in each for line in lines]
    if is_cut := len(kept) > _MOST_LINES:
        # Take lines from each file in turn, so that a daemon with many lines does not hide the other daemons.
        turns = zip_longest(*(sorted(lines, key=lambda line: focus.distance(line.at, line.at)) for lines in each))
        kept = [line for turn in turns for line in turn if line][:_MOST_LINES]
    kept = sorted({*kept, *focus.nearest(reader.about_jobs, _MOST_LINES_ABOUT_JOBS, _PERIOD)})
    return Logs(
        [(clean(host), clean(name)) for host, name in files],
        # Mask a line before cutting it, because half of a secret might not be recognised.
        [Line(round(at, 3), file, number, _shortened(clean(text))) for at, file, number, text in kept],
        [[*map(clean, ids.jobs_mentioned(line.text))] for line in kept],
        len(files) == len(found) and not is_cut and not reader.has_skipped,
    )


def zone_of(runtime: str | None) -> tzinfo | None:
    """Returns the time zone of the daemons' logs. Containers use UTC, whatever this machine uses."""
    return None if runtime == "local" else UTC


def _hosts_worth_reading(hosts: list[str], header: Header, focus: Focus) -> list[str]:
    """Returns the hosts whose logs are read. In a large cluster, hosts in the evidence come first, and agents last."""
    hosts = sorted(hosts, key=lambda host: (host not in focus.hosts, "agent" in header.roles.get(host, ["agent"])))
    return hosts[:_MOST_HOSTS]


def _host_of(entry: os.DirEntry[str], header: Header) -> str | None:
    """Returns the host of a log file. Files are named HOST.NAME, and a host's name may contain dots."""
    if not entry.is_file(follow_symlinks=False) or not entry.stat().st_size:
        return None
    hosts = (entry.name[: dot.start()] for dot in re.finditer(r"\.", entry.name))
    # A container that holds many agents is not a host in the history.
    pack = entry.name.partition(".")[0] if entry.name.endswith(".log") and entry.name != "locust.log" else None
    return max((host for host in hosts if host in header.roles), key=len, default=pack)


@dataclass
class _Reader:
    """Puts log lines on the history's clock. A line from before the run gets a negative time."""

    zero: float
    end: float
    zone: tzinfo | None
    followed: JobIds
    # The lines that have the id of a job that is followed.
    about_jobs: list[Line] = field(default_factory=list)
    # Whether a line has been left out because it has no time.
    has_skipped: bool = False

    def lines(self, path: Path, index: int) -> Iterator[Line]:
        clock, at, unstamped = Clock(self.zone, self.zero + self.end), 0.0, _MOST_UNSTAMPED
        with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
            for number, text in enumerate(file, 1):
                unstamped += 1
                if stamped := self._split(text, clock):
                    (at, text), unstamped = stamped, 0
                if unstamped < _MOST_UNSTAMPED:
                    line = Line(at, index, number, text.rstrip().replace("\t", "    "))
                    if self.followed.jobs_mentioned(text):
                        self.about_jobs.append(line)
                    yield line
                else:
                    self.has_skipped = True

    def _split(self, text: str, clock: Clock) -> tuple[float, str] | None:
        """Returns the line's time and the text to show, or None if the line has no stamp."""
        is_virtual = self.zero < _LEAST_UNIX_TIME
        if not (stamp := (_VIRTUAL_STAMP if is_virtual else _wall_stamp()).match(text)):
            return None
        try:
            at = (float(stamp[1]) if is_virtual else clock.read(stamp[1]) + int(stamp[2] or 0) / 1000) - self.zero
        except ValueError:
            return None
        if stamp.start(1) <= 1:
            return at, text[stamp.end() :]
        return (at, text) if -_FURTHEST_S <= at <= self.end + _FURTHEST_S else None


@cache
def _wall_stamp() -> re.Pattern[str]:
    """Returns the pattern of a stamp. Its second group is the milliseconds that Python logs after a comma."""
    return re.compile(rf".{{0,24}}?({ISO}|{SLASHED}|{SYSLOG})(?:,(\d{{3}}))?[\]|]? ?(?:: )?")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
