"""Slurm's records of attempts: the job completion log, and what `sacct` prints."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import groupby
from math import inf
from operator import itemgetter
from typing import TYPE_CHECKING, ClassVar

from gridquake.history import events
from gridquake.history.troubles import Trouble
from gridquake.logs.options import Options
from gridquake.logs.reader import Reader
from gridquake.logs.sacct_table import HEADING, ROW, SacctTable, Unreadable, moment

if TYPE_CHECKING:
    import sqlite3

_FAILED = "FAILED", "NODE_FAIL", "BOOT_FAIL", "OUT_OF_MEMORY", "LAUNCH_FAILED"
_REQUEUED = "REQUEUED", "PENDING", "REQUEUE_HOLD", "SPECIAL_EXIT"
# A spreadsheet takes `1:0` for a time of day, and writes `1:00` or `01:00:00`.
_EXIT_CODE = re.compile(r"(\d+):(\d+)(?::00)?")
_FIELD = re.compile(r" (JobState|StartTime|EndTime|NodeList|ExitCode)=(\S*)")
# The states that are the cluster's doing, and not a user's.
_TROUBLES: dict[str, tuple[Trouble, str]] = {
    "NODE_FAIL": ("node-down", "Jobs ended as NODE_FAIL, because a node failed or could not launch them."),
    "BOOT_FAIL": ("node-down", "Jobs ended as BOOT_FAIL, because a node did not boot."),
    "LAUNCH_FAILED": ("undeliverable", "Jobs could not be launched on their nodes."),
    "RECONFIG_FAIL": ("node-down", "Jobs ended as RECONFIG_FAIL, because a node could not be set up for them."),
}
_NEXT = (
    "Read slurmctld.log at that time, or run `sacctmgr show event`. Of a job's several nodes, only one may have failed."
)
_ROWS_AT_ONCE = 2000

# The job, the start, the end, the state, the exit code, the nodes, the file's number, and the line's number and text.
_Row = tuple[str, float, float, str, str, str, int, int, str]


class _Records(Reader):
    """Rows may come in any order, and may be repeated. So they wait in a temporary file, and are read sorted."""

    scheduler = "slurm"
    has_an_order = False
    # What to do about a row that cannot be read.
    advice: ClassVar[str]

    def __init__(self, name: str, host: str, options: Options) -> None:
        super().__init__(name, host, options)
        self._rows: list[_Row] = []
        self._files: dict[str, int] = {}
        self._is_finished = False

    @cached_property
    def _store(self) -> "sqlite3.Connection":
        # Import late, because other logs do not need this.
        import sqlite3

        store = sqlite3.connect("")
        store.execute("CREATE TABLE rows (job, began, ended, state, exit_code, nodes, file, number, line)")
        return store

    def _record(self, job: str, state: str, exit_code: str, start: str, end: str, nodes: str) -> None:
        began, ended = moment(start, self._zone), moment(end, self._zone)
        if began is None and state in _TROUBLES:
            began = ended or 0.0
        if began is not None:
            ended = inf if ended is None else max(began, ended)
            file = self._files.setdefault(self.file, len(self._files))
            self._rows.append((job, began, ended, state, exit_code, nodes, file, self.number, self.line))
            if len(self._rows) >= _ROWS_AT_ONCE:
                self._put_away()

    def _put_away(self) -> None:
        self._store.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", self._rows)
        self._rows = []

    def _not_read(self, why: Unreadable) -> None:
        self.understood -= 1
        self.during(0, 0)
        self.emit(events.Sign(f"Records of jobs were not read, because {why}.", "unread", advice=self.advice))

    def start_over(self) -> None:
        """Records have no order, so all the parts are one."""

    def finish(self) -> None:
        self._is_finished = True

    def drain(self) -> Iterator[events.Event]:
        return self._sorted_events() if self._is_finished else super().drain()

    def _sorted_events(self) -> Iterator[events.Event]:
        self._put_away()
        files = list(self._files)
        with closing(self._store) as store:
            for _, rows in groupby(store.execute("SELECT * FROM rows ORDER BY job, began, ended"), itemgetter(0)):
                ended_at = -inf
                for row in rows:
                    # A later query repeats a row, and may cut its times to the period of the query.
                    if row[1] >= ended_at:
                        ended_at = max(row[1] + 0.5, row[2] if row[2] < inf else 0)
                        self.file = files[row[6]]
                        self._attempt(row)
                    if len(self.events) >= _ROWS_AT_ONCE:
                        yield from super().drain()
        super().finish()
        yield from super().drain()

    def _attempt(self, row: _Row) -> None:
        job, began, ended, state, exit_code, nodes, _, self.number, self.line = row
        if ended < inf:
            self.ran(job, nodes, began, ended, _outcome(state, exit_code))
        elif began and self.during(began, began + 1):
            self.started(job, nodes)
            del self.attempts[job]
        at = began if ended == inf else ended
        if state in _TROUBLES and (self.during(at, at + 1) or not at):
            kind, what = _TROUBLES[state]
            hosts = "" if nodes.endswith("+") or nodes.startswith(("None", "(null)")) else nodes
            self.emit(events.Sign(what, kind, hosts, job, advice=_NEXT))


def _outcome(state: str, exit_code: str) -> events.Outcome | None:
    """Returns None for a requeue with no stated reason."""
    if state == "COMPLETED":
        return "succeeded"
    if state not in _REQUEUED:
        return "failed" if state in _FAILED else "interrupted"
    numbers = _EXIT_CODE.fullmatch(exit_code)
    if not numbers or (code := (int(numbers[1]), int(numbers[2]))) == (0, 0):
        return None
    # SIGTERM and SIGKILL are how a preemption ends a job.
    return "interrupted" if code in ((0, 15), (0, 9)) else "failed"


class JobCompletions(_Records):
    format = "Slurm job completion log"
    signature = re.compile(r"JobId=(\d+) UserId=\S+ GroupId=\S+ Name=.*?( JobState=\w+ Partition=.*)")
    advice = "Check the file as Slurm wrote it, or check the output of `sacct --duplicates` in its place."

    def take(self, line: str) -> bool:
        match = self.signature.match(line)
        if not (match or re.match(r"JobId=\d+ UserId=\S+ GroupId=\S+ Name=", line)):
            return False
        field = dict(_FIELD.findall(match[2] if match else ""))
        try:
            if not (match and "EndTime" in field):
                raise Unreadable("their lines are cut short")
            times = field.get("StartTime", ""), field["EndTime"]
            self._record(match[1], field["JobState"], field.get("ExitCode", ""), *times, field.get("NodeList", ""))
        except Unreadable as why:
            self._not_read(why)
        return True


class Sacct(_Records):
    format = "sacct output"
    signature = re.compile(f"{HEADING.pattern}|{ROW.pattern}")
    advice = (
        "Save the output of `SLURM_TIME_FORMAT=standard sacct --allusers --duplicates --parsable2 --starttime=DATE "
        "--format=JobID,State,ExitCode,Start,End,NodeList`, and check that file unchanged."
    )

    @cached_property
    def _table(self) -> SacctTable:
        return SacctTable()

    @classmethod
    def mend(cls, lines: list[tuple[int, str]]) -> Iterable[tuple[int, str]]:
        """Removes only a mail's quote marks and a page's tags, because indents are part of the columns."""
        return ((number, re.sub(r"^(?:> ?)+|</?(?:pre|code)[^<>]*>", "", line)) for number, line in lines)

    def take(self, line: str) -> bool:
        try:
            if fields := self._table.read(line):
                self._row(fields)
        except Unreadable as why:
            self._not_read(why)
            return True
        return fields is not None

    def _row(self, fields: dict[str, str]) -> None:
        field = fields.get
        job, state, nodes = fields["JobID"], field("State", ""), field("FailedNode") or field("NodeList", "")
        if "Start" in fields and "End" in fields and state:
            self._record(job, state, field("ExitCode", ""), fields["Start"], fields["End"], nodes)
            return
        if state in _TROUBLES:
            self._record(job, state, "", field("End") or field("Start", ""), "", nodes)
        raise Unreadable(f"there is no column {next(it for it in ('State', 'Start', 'End') if it not in fields)}")
