"""Reads who submitted which job and when, from an accounting log or a trace in the Standard Workload Format."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC
from pathlib import Path
from typing import NamedTuple

import msgspec

from gridquake.history.errors import InputError
from gridquake.logs.clock import ISO, UNIX, Clock
from gridquake.logs.files import LogFile
from gridquake.logs.gridengine import Accounting, unix_seconds
from gridquake.logs.reader import DAMAGE, LONGEST_LINE
from gridquake.logs.slurm_records import JobCompletions, SacctTable

MAX_JOBS = 1_000_000
_LONGEST_S = 1e10
_STAMP = re.compile(f"{ISO}|{UNIX}")
_NEVER = {"", "None", "Unknown"}
_FORMATS = (
    "SWF, Slurm's job completion log, `sacct` with JobID, User, Submit, Start and End as it prints them, "
    "Grid Engine's accounting file, or HTCondor's history file"
)
_SWF = re.compile(r"\s*\d+(?:[\s,;]+-?[\d.]+(?:[eE][+-]?\d+)?){17}[\s,;]*$")
_NUMBERS = re.compile(r"\s*\d+(?:[\s,;]+-?[\d.]+){3}[\s,;]")
_ATTRIBUTE = re.compile(r'(ClusterId|ProcId|Owner|QDate|JobCurrentStartDate|CompletionDate) = "?([^"\s]*)')


class Traced(NamedTuple):
    # The seconds since the first job's submit.
    submitted_at: float
    ran_s: float
    # Users are numbered in the order in which they first appear.
    owner: int


class _Unreadable(Exception):
    """A line of this format cannot be read. Skipping the line would change the load without a warning."""


class _Row(NamedTuple):
    job: str
    submitted_at: float
    ran_s: float
    user: str


def read_trace(path: Path) -> list[Traced]:
    """Returns the jobs in the order of submission. Jobs that never ran are left out, and a rerun job counts once."""
    rows: dict[tuple[str, float], _Row] = {}
    readers = [_swf, _job_completion, _sacct(), _accounting, _condor_history()]
    mistake = ""
    for number, line in LogFile(path, str(path)).numbered_lines():
        # A mistake is allowed only in the last line, which may have been cut short.
        if mistake:
            raise InputError(mistake)
        for reader in readers:
            try:
                row = next(reader(line[:LONGEST_LINE].rstrip()), None)
                if row and 0 <= row.submitted_at < _LONGEST_S and 0 <= row.ran_s < _LONGEST_S:
                    rows[row.job, row.submitted_at], readers = row, [reader]
            except _Unreadable as error:
                mistake = f"{path}:{number}: {error}"
            except (*DAMAGE, KeyError, TypeError):
                continue
        if len(rows) > MAX_JOBS:
            raise InputError(f"{path}: more than the limit of {MAX_JOBS:,} jobs")
    if not rows:
        raise InputError(mistake or f"{path}: no job that ran was found; a trace is {_FORMATS}")
    ordered = sorted(rows.values(), key=lambda row: row.submitted_at)
    owners: dict[str, int] = {}
    first = ordered[0].submitted_at
    return [Traced(it.submitted_at - first, it.ran_s, owners.setdefault(it.user, len(owners))) for it in ordered]


def _swf(line: str) -> Iterator[_Row]:
    if _SWF.match(line):
        fields = re.split(r"[\s,;]+", line.strip())
        yield _Row(fields[0], float(fields[1]), float(fields[3]), fields[11])
    elif _NUMBERS.match(line):
        raise _Unreadable("a job in SWF is 18 numbers, with -1 for each unknown value")


def _slurm(job: str, user: str, *stamps: str) -> Iterator[_Row]:
    for stamp in stamps:
        # A stamp such as 02/01/27 could mean either of two days.
        if stamp not in _NEVER and not _STAMP.fullmatch(stamp):
            raise _Unreadable(
                f"{stamp!r:.40} is not a time such as 2027-01-31T08:00:00; set SLURM_TIME_FORMAT=standard"
            )
    if _NEVER.isdisjoint(stamps):
        # Only differences matter, so any zone will do.
        submit, start, end = (Clock(UTC, 0).read(stamp) for stamp in stamps)
        yield _Row(job, submit, end - start, user)


def _job_completion(line: str) -> Iterator[_Row]:
    if JobCompletions.signature.match(line):
        field = dict(re.findall(r"(\w+)=(\S*)", line))
        yield from _slurm(field["JobId"], field["UserId"], field["SubmitTime"], field["StartTime"], field["EndTime"])


def _sacct() -> Callable[[str], Iterator[_Row]]:
    table = SacctTable()

    def read(line: str) -> Iterator[_Row]:
        if field := table.read(line):
            if missing := [column for column in ("Submit", "Start", "End") if column not in field]:
                raise _Unreadable(f"there is no column {missing[0]}; use `sacct --format=JobID,User,Submit,Start,End`")
            yield from _slurm(field["JobID"], field.get("User", ""), field["Submit"], field["Start"], field["End"])

    return read


def _accounting(line: str) -> Iterator[_Row]:
    if not Accounting.signature.match(line):
        return
    if line[0] == "{":
        record = msgspec.json.decode(line)
        keys = ("job_number", "owner", "submission_time", "start_time", "end_time")
        (job, user, *stamps), task = map(record.__getitem__, keys), record.get("task_number")
    else:
        fields = line.split(":")
        job, task, user, stamps = fields[5], fields[35], fields[3], fields[8:11]
    submit, start, end = map(unix_seconds, stamps)
    if start and submit:
        yield _Row(f"{job}.{task}", submit, end - start, user)


def _condor_history() -> Callable[[str], Iterator[_Row]]:
    """Returns a reader of HTCondor's history, in which a banner line follows each job's attributes."""
    ad: dict[str, str] = {}

    def read(line: str) -> Iterator[_Row]:
        if match := _ATTRIBUTE.match(line):
            ad[match[1]] = match[2]
        elif line.startswith("***"):
            its = {key: ad.pop(key) for key in list(ad)}
            ran_s = float(its["CompletionDate"]) - float(its["JobCurrentStartDate"])
            yield _Row(f"{its['ClusterId']}.{its['ProcId']}", float(its["QDate"]), ran_s, its["Owner"])

    return read
