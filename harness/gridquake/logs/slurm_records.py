"""Slurm's records of finished attempts: the job completion log, and what `sacct` prints."""

import csv
import re
from collections.abc import Iterable
from functools import cached_property

from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.logs.reader import Place, Reader

_FAILED = ("FAILED", "NODE_FAIL", "BOOT_FAIL", "OUT_OF_ME", "OUT_OF_MEMORY")
# SIGTERM and SIGKILL are how a preemption ends a job.
_REQUEUED_WITH: dict[str, events.Outcome | None] = {"": None, "0:0": None, "0:15": "interrupted", "0:9": "interrupted"}
_FIELD = re.compile(r" (JobState|StartTime|EndTime|NodeList|ExitCode)=(\S*)")


class _Records(Reader):
    scheduler = "slurm"

    def _begin(self) -> None:
        super()._begin()
        self._job = ""
        self._rows: dict[tuple[float, float], tuple[str, events.Outcome | None, Place]] = {}
        self._ended_at: dict[str, float] = {}

    def _record(self, job: str, state: str, exit_code: str, start: str, end: str, nodes: str) -> None:
        # The job is still running or never ran, or the record has no times.
        if not (start[:1].isdecimal() and end[:1].isdecimal()):
            return
        outcome: events.Outcome | None = "failed" if state in _FAILED else "interrupted"
        if state == "COMPLETED":
            outcome = "succeeded"
        elif state in ("REQUEUED", "PENDING"):
            outcome = _REQUEUED_WITH.get(exit_code, "failed")
        if job != self._job:
            self.end_of_file()
        self._job = job
        self._rows[self.time_of(start), self.time_of(end)] = nodes, outcome, self.place

    def end_of_file(self) -> None:
        """Emits the current job's attempts. Its rows may come in any order, and a later query may repeat them."""
        rows, self._rows = self._rows, {}
        for start, end in sorted(rows):
            nodes, outcome, place = rows[start, end]
            if self._ended_at.get(self._job, 0) <= start:
                self._ended_at[self._job] = max(end, start + 0.5)
                with self.back_at(place):
                    self.ran(self._job, nodes, start, end, outcome)
        forget_oldest(self._ended_at)


class JobCompletions(_Records):
    format = "Slurm job completion log"
    signature = re.compile(r"JobId=(\d+) UserId=\S+ GroupId=\S+ Name=.*?( JobState=\w+ Partition=.*)")

    def take(self, line: str) -> bool:
        if not (match := self.signature.match(line)):
            return False
        field = dict(_FIELD.findall(match[2])).get
        times = field("StartTime", ""), field("EndTime", "")
        self._record(match[1], field("JobState", ""), field("ExitCode", ""), *times, field("NodeList", ""))
        return True


class SacctTable:
    """Reads the rows of `sacct` output, using the columns of the most recent heading."""

    heading = re.compile(r"(?=.*\bJobID(?:Raw)?\b)(?=.*\b(?:State|Submit)\b)[A-Za-z|,;\t +\"]+$")

    def __init__(self) -> None:
        self._names: list[str] = []
        self._separator = ""
        self._columns: list[slice] | None = None

    def read(self, line: str) -> dict[str, str] | None:
        """Returns a row's fields.

        Returns None for a line outside the table, and {} for a line that is not a job's row.
        """
        if "JobID" in line and self.heading.match(line):
            self._separator = next((separator for separator in "|,;\t" if separator in line), "")
            self._names, self._columns = self._split(line), None
            return {}
        if not self._names:
            return None
        if not self._separator and re.fullmatch(r" *-[- ]*", line):
            self._columns = [slice(*dashes.span()) for dashes in re.finditer("-+", line)]
            return {}
        cells = [line[column].strip() for column in self._columns] if self._columns else self._split(line)
        fields = dict(zip(self._names, cells, strict=False))
        job = fields["JobID"] = fields.get("JobID") or fields.get("JobIDRaw", "")
        if len(cells) != len(self._names) or not job[:1].isdecimal():
            return None
        # A step is part of its job's attempt. An id that ends in `+` was cut to fit, and may stand for many jobs.
        return {} if "." in job or job.endswith("+") else fields

    def _split(self, line: str) -> list[str]:
        # A spreadsheet puts quotes around cells. In `sacct`'s own output, quotes are part of a job's name.
        is_quoted = self._separator and '"' in line and (self._separator != "|" or line[0] == '"')
        cells = (
            next(csv.reader([line], delimiter=self._separator)) if is_quoted else line.split(self._separator or None)
        )
        return [cell.strip() for cell in cells] if " " in line else cells


class Sacct(_Records):
    format = "sacct output"
    signature = re.compile(r"(?=.*\bState\b)" + SacctTable.heading.pattern)

    @cached_property
    def _table(self) -> SacctTable:
        return SacctTable()

    @classmethod
    def mend(cls, lines: list[tuple[int, str]]) -> Iterable[tuple[int, str]]:
        """Removes only a mail's quote marks and a page's tags, because indents are part of the columns."""
        return ((number, re.sub(r"^(?:> ?)+|</?(?:pre|code)[^<>]*>", "", line)) for number, line in lines)

    def take(self, line: str) -> bool:
        if fields := self._table.read(line):
            state = fields.get("State", "").partition(" ")[0].rstrip("+")
            self._record(
                fields["JobID"], state, *(fields.get(it, "") for it in ("ExitCode", "Start", "End", "NodeList"))
            )
        return fields is not None
