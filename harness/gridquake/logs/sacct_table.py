"""Splits what `sacct` prints into fields, in any of the shapes in which people save it."""

import csv
import re
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import combinations_with_replacement, islice

_STATES = """COMPLETED FAILED CANCELLED TIMEOUT NODE_FAIL BOOT_FAIL PREEMPTED DEADLINE OUT_OF_MEMORY REQUEUED RESIZING
    REVOKED RUNNING PENDING SUSPENDED COMPLETING CONFIGURING REQUEUE_HOLD REQUEUE_FED SPECIAL_EXIT LAUNCH_FAILED
    RECONFIG_FAIL RESV_DEL_HOLD STOPPED SIGNALING STAGE_OUT POWER_UP_NODE EXPEDITING""".split()  # noqa: SIM905
# A cell that is too wide for its column is cut off, and ends in `+`.
_CUT_OFF = {f"{state[:length]}+": state for state in reversed(_STATES) for length in range(2, len(state) + 1)}
_STATE_OF = _CUT_OFF | {state: state for state in _STATES}
_STATE = rf"(?:{'|'.join(_STATES)}|OUT_OF_ME)\+?(?: by \d+)?"
_ID = r"\d+(?:[_+][\d\[\],%+-]*)?(?:\.(?!\d+E)[\w+-]*)?"
_IS_AN_ID = re.compile(_ID).fullmatch
_T_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d"
_TIMES = "Submit", "Start", "End"
_NEVER = "", "None", "Unknown"
# These columns may hold the separator.
_FREE_TEXT = re.compile("Name|Comment|Line|Dir|Constraints|Extra|Std|List|TRES|Flags|Account|Reason|State|Key|Licen")
_MOST_TRIES = 200

HEADING = re.compile(r"(?=.*\bJobID(?:Raw)?\b)(?=.*\b(?:State|Submit|Start)\b)[A-Za-z|,;\t +\"]+$")
# A job's row, whatever its columns are. The rows of `squeue` have no such time, and no exit code after the state.
ROW = re.compile(
    rf"(?=(?:[^|]*\|)*?{_ID}\|)(?:.*\|)?{_STATE}(?:\||$)"
    rf"| *\"?(?![12]\d{{9}}){_ID}[\t,;\" ](?=.*{_T_TIME}|.*(?:ED|FAIL|OUT|\+) +\d+:\d+ *$).*\b{_STATE}(?:[\t,;\" ]|$)"
)


class Unreadable(Exception):
    """A job's record cannot be read. The message says why, in words that can follow `because`."""


class SacctTable:
    """Reads the rows of `sacct` output, using the columns of the most recent heading."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._separator = ""
        self._columns: list[slice] = []

    def read(self, line: str) -> dict[str, str] | None:
        """Returns a row's fields. Returns None for a line outside the table, and {} for a line that is no job's row.

        The state is a single whole word. Raises Unreadable.
        """
        if "JobID" in line and HEADING.match(line):
            self._separator = next((separator for separator in "|,;\t" if separator in line), "")
            self._names, self._columns = self._split(line), []
            return {}
        if not self._names:
            if ROW.match(line):
                raise Unreadable("the heading is missing")
            return None
        if not self._separator and re.fullmatch(r" *-[- ]*", line):
            self._columns = [slice(*dashes.span()) for dashes in re.finditer("-+", line)]
            return {}
        cells = [line[column].strip() for column in self._columns] if self._columns else self._split(line)
        fields = self._fields(cells) or next(filter(None, map(self._fields, self._other_cuts(line))), None)
        if fields:
            return _of_a_job(fields)
        if self._names[0].startswith("JobID") and cells and "." in cells[0] and _IS_AN_ID(cells[0]):
            return {}
        if ROW.match(line) or (self._separator and line.count(self._separator) >= max(2, len(self._names) // 2)):
            raise Unreadable("the cells do not fit the heading")
        return None

    def _fields(self, cells: list[str]) -> dict[str, str] | None:
        """Returns None if the cells do not fit the columns."""
        if len(cells) != len(self._names):
            return None
        fields = dict(zip(self._names, cells, strict=True))
        if not _IS_AN_ID(fields.get("JobID") or fields.get("JobIDRaw", "")):
            return None
        if "State" in fields:
            if not (state := _STATE_OF.get(fields["State"].partition(" ")[0])):
                return None
            fields["State"] = state
        return fields

    def _other_cuts(self, line: str) -> Iterator[list[str]]:
        """Yields the ways to cut a line in which a cell, such as a job's name, holds the separator."""
        cells = self._split(line)
        free = [number for number, name in enumerate(self._names) if _FREE_TEXT.search(name)]
        if (surplus := len(cells) - len(self._names)) < 0:
            return
        for widened in islice(combinations_with_replacement(free, surplus), _MOST_TRIES):
            rest, join = iter(cells), (self._separator or " ").join
            cut = [join(islice(rest, 1 + widened.count(number))) for number in range(len(self._names))]
            named = dict(zip(self._names, cut, strict=True))
            times = (named.get(name, "") for name in _TIMES)
            if all(it in _NEVER or it[:4].isdecimal() for it in times) and ":" in named.get("ExitCode", ":"):
                yield cut

    def _split(self, line: str) -> list[str]:
        # A spreadsheet puts quotes around cells. In `sacct`'s own output, quotes are part of a job's name.
        is_quoted = self._separator and '"' in line and (self._separator != "|" or line[0] == '"')
        cells = (
            next(csv.reader([line], delimiter=self._separator)) if is_quoted else line.split(self._separator or None)
        )
        return [cell.strip() for cell in cells] if " " in line else cells


def _of_a_job(fields: dict[str, str]) -> dict[str, str]:
    """Returns {} for a step, which is a part of its job's attempt."""
    job = fields.get("JobID", "+")
    if job.endswith("+") and "." not in job:
        job = fields.get("JobIDRaw", job)
    if "." in job:
        return {}
    # The id of a job that never started does not matter.
    if job.endswith("+") and fields.get("Start", "") not in ("None", "Unknown"):
        raise Unreadable("the job ids are cut off, so one id may stand for many jobs and steps")
    fields["JobID"] = job
    return fields


def moment(stamp: str, zone: tzinfo | None) -> float | None:
    """Returns a cell's time as Unix time, or None if the cell has no time. Raises Unreadable."""
    if stamp in _NEVER:
        return None
    try:
        if len(stamp) == 10 and stamp.isdecimal():
            return float(stamp)
        # A time without its seconds cannot show how long an attempt took.
        if len(stamp) >= 19:
            stated = datetime.fromisoformat(stamp)
            return (stated.replace(tzinfo=zone) if zone and not stated.tzinfo else stated).timestamp()
    except (ValueError, OverflowError):
        pass
    # A stamp such as 02/01/27 could mean either of two days.
    raise Unreadable("the times are not like 2027-01-31T08:00:00; a spreadsheet or SLURM_TIME_FORMAT changes them")
