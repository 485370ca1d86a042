"""Reads who submitted which job and when, from an accounting log or a trace in the Standard Workload Format."""

import re
from collections.abc import Callable, Iterator
from datetime import UTC
from pathlib import Path
from typing import NamedTuple

import msgspec

from gridquake.history.errors import InputError
from gridquake.logs.files import LogFile
from gridquake.logs.gridengine_records import Accounting, unix_seconds
from gridquake.logs.reader import DAMAGE, LONGEST_LINE
from gridquake.logs.sacct_table import SacctTable, Unreadable, moment
from gridquake.logs.slurm_records import JobCompletions

MAX_JOBS = 1_000_000
_LONGEST_S = 1e10
_SACCT = "SLURM_TIME_FORMAT=standard sacct --allusers --parsable2 --starttime=DATE --format=JobID,User,Submit,Start,End"
_FORMATS = (
    "SWF, Slurm's job completion log, `sacct` with JobID, User, Submit, Start and End as it prints them, "
    "Grid Engine's accounting file, or HTCondor's history file"
)
# Some archives add columns of their own after the standard 18.
_SWF = re.compile(r"\s*\d+(?:[\s,;]+-?[\d.]+(?:[eE][+-]?\d+)?){17}(?:[\s,;]|$)")
_NUMBERS = re.compile(r"\s*\d+(?:[\s,;]+-?[\d.]+){3}[\s,;]")
_ATTRIBUTE = re.compile(r'(ClusterId|ProcId|Owner|QDate|JobCurrentStartDate|CompletionDate) = "?([^"\s]*)')


class Traced(NamedTuple):
    # The seconds since the first job's submit.
    submitted_at: float
    ran_s: float
    # Users are numbered in the order in which they first appear.
    owner: int


class _Row(NamedTuple):
    job: str
    submitted_at: float
    # A job that never ran has a negative time.
    ran_s: float
    user: str


def read_trace(path: Path, say: Callable[[str], None] = lambda note: None) -> list[Traced]:
    """Returns the jobs in the order of submission. A rerun job counts once. `say` is told what was left out."""
    rows: dict[tuple[str, float], _Row] = {}
    readers = [_swf, _job_completion, _sacct(), _accounting, _condor_history()]
    mistake, never_ran = "", 0
    for number, line in LogFile(path, str(path)).numbered_lines():
        # A mistake is allowed only in the last line, which may have been cut short.
        if mistake:
            raise InputError(mistake)
        for reader in readers:
            try:
                row = next(reader(line[:LONGEST_LINE].rstrip()), None)
            except Unreadable as why:
                mistake = f"{path}:{number}: {why}"
            except (*DAMAGE, KeyError, TypeError):
                mistake = f"{path}:{number}: the job's record is damaged, or lacks a time"
            else:
                if row and 0 <= row.submitted_at < _LONGEST_S and 0 <= row.ran_s < _LONGEST_S:
                    rows[row.job, row.submitted_at], readers = row, [reader]
                elif row:
                    never_ran += 1
        if len(rows) > MAX_JOBS:
            raise InputError(f"{path}: more than the limit of {MAX_JOBS:,} jobs")
    if not rows:
        raise InputError(mistake or f"{path}: no job that ran was found; a trace is {_FORMATS}")
    if mistake:
        say(f"{mistake}; this last line is left out")
    if never_ran:
        say(f"{path}: jobs that did not run from a start to an end are left out: {never_ran:,}")
    ordered = sorted(rows.values(), key=lambda row: row.submitted_at)
    owners: dict[str, int] = {}
    first = ordered[0].submitted_at
    return [Traced(it.submitted_at - first, it.ran_s, owners.setdefault(it.user, len(owners))) for it in ordered]


def _swf(line: str) -> Iterator[_Row]:
    if _SWF.match(line):
        fields = re.split(r"[\s,;]+", line.strip())
        yield _Row(fields[0], float(fields[1]), float(fields[3]), fields[11])
    elif _NUMBERS.match(line):
        raise Unreadable("a job in SWF is 18 numbers, with -1 for each unknown value")


def _slurm(job: str, user: str, *stamps: str) -> _Row:
    # Only differences matter, so any zone will do.
    submit, start, end = (moment(stamp, UTC) for stamp in stamps)
    return _Row(job, submit, end - start, user) if submit and start and end else _Row(job, 0, -1, user)


def _job_completion(line: str) -> Iterator[_Row]:
    if match := JobCompletions.signature.match(line):
        field = dict(re.findall(r"(\w+)=(\S*)", match[2]))
        yield _slurm(match[1], line.split()[1], field["SubmitTime"], field["StartTime"], field["EndTime"])


def _sacct() -> Callable[[str], Iterator[_Row]]:
    table = SacctTable()

    def read(line: str) -> Iterator[_Row]:
        try:
            if field := table.read(line):
                if missing := [column for column in ("Submit", "Start", "End") if column not in field]:
                    raise Unreadable(f"there is no column {missing[0]}")
                yield _slurm(field["JobID"], field.get("User", ""), field["Submit"], field["Start"], field["End"])
        except Unreadable as why:
            raise Unreadable(f"{why}; use `{_SACCT}`") from None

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
    yield _Row(f"{job}.{task}", submit, end - start if start and submit else -1, user)


def _condor_history() -> Callable[[str], Iterator[_Row]]:
    """Returns a reader of HTCondor's history, in which a banner line follows each job's attributes."""
    ad: dict[str, str] = {}

    def read(line: str) -> Iterator[_Row]:
        if match := _ATTRIBUTE.match(line):
            ad[match[1]] = match[2]
        elif line.startswith("***"):
            its = {key: ad.pop(key) for key in list(ad)}
            if its:
                start, end = (float(its.get(key, 0)) for key in ("JobCurrentStartDate", "CompletionDate"))
                ran_s = end - start if start else -1
                yield _Row(f"{its['ClusterId']}.{its['ProcId']}", float(its["QDate"]), ran_s, its["Owner"])

    return read
