"""Grid Engine's records of attempts: the accounting and reporting files, with colons or as JSON, and `qacct -j`."""

import re
import time
from collections import Counter
from datetime import datetime

import msgspec

from gridquake.history import events
from gridquake.logs.cursor import Place
from gridquake.logs.reader import Reader

# The codes in sge_status(5) for a failure before the job began, and for a job that was moved on purpose.
_NOT_LAUNCHED = range(1, 12)
_MIGRATED, _RESCHEDULED = 24, 25
# The codes for failures that the job cannot have caused.
_HOSTS_FAILURES = {
    **dict.fromkeys((*range(1, 21), 29, 36, 38), "Hosts could not start jobs, or could not clean up after them."),
    **dict.fromkeys((8, 10, 13, 15), "A prolog, an epilog or the script of a parallel environment failed."),
    **dict.fromkeys((17, 18, 19), "The shepherds of jobs ended without saying how the jobs ended."),
    21: "The master and the hosts disagreed about the state of jobs.",
}
# The exit status in the record that a long job gets each night, with and without a sign.
_STILL_RUNNING = (-1, 2**32 - 1)
_MANY_FAILED_LAUNCHES = 6


def job_name(job: str, task: str) -> str:
    """Returns a job's name. A job that is not an array is task 1 in messages, and task 0 in records."""
    return job if task in ("-1", "0", "1", "undefined") else f"{job}.{task}"


def unix_seconds(text: str | int) -> float:
    """Returns a stamp in seconds. Some forks of Grid Engine write milliseconds or microseconds."""
    stamp = float(text)
    return stamp / 1e6 if stamp > 1e14 else stamp / 1e3 if stamp > 1e11 else stamp


def _outcome(failed: int, exit_status: int) -> events.Outcome:
    # Status 137 is the SIGKILL with which `qmod -rj` or a deletion ends the job.
    if failed == _MIGRATED or (failed == _RESCHEDULED and exit_status == 137):
        return "interrupted"
    if failed in _NOT_LAUNCHED:
        return "launch-failed"
    return "failed" if failed or exit_status else "succeeded"


class _JsonRecord(msgspec.Struct):
    job_number: int
    start_time: int
    end_time: int
    failed: int
    exit_status: int
    submission_time: int = 0
    task_number: int = 0
    hostname: str = ""
    pe_taskid: str | None = None


class _JsonReport(msgspec.Struct):
    time: int
    type: str
    event: str = ""
    job_number: int = 0
    task_number: int = 0
    pe_taskid: str | None = None


_json_record = msgspec.json.Decoder(_JsonRecord).decode
_json_report = msgspec.json.Decoder(_JsonReport).decode
# One task of a parallel job has a record of its own, which is skipped. The job's record covers the task.
_WHOLE_JOB = (None, "", "NONE")
_TASK_ID = re.compile(r"\d+\.[\w.-]*[A-Za-z]")


def _is_whole_job(fields: list[str], at: int) -> bool:
    """A category can have colons of its own, which move the later fields. So only a real id marks a task."""
    return len(fields) <= at or fields[at] == "NONE" or not _TASK_ID.match(fields[at])


class _Records(Reader):
    scheduler = "gridengine"

    def _note_failure(self, job: str, host: str, failed: int) -> None:
        if what := _HOSTS_FAILURES.get(failed):
            advice = "Read the master's messages about these jobs. sge_status(5) explains the code."
            self.emit(events.Sign(what, "job-failure", host, job, reason=f"failed with code {failed}", advice=advice))


class _WholeAttempts(_Records):
    """Reads records that each hold a whole attempt."""

    has_whole_attempts = True

    def _begin(self) -> None:
        super()._begin()
        self._newest = 0.0
        self._untimed: list[tuple[str, str, float, int, int, Place]] = []

    def attempt(self, job: str, host: str, times: tuple[float, float, float], failed: int, exit_status: int) -> None:
        """`times` are those of the submission, the start and the end."""
        submitted, start, end = times
        if exit_status in _STILL_RUNNING and not failed:
            return
        if start and end:
            if self._untimed:
                self._place_untimed(end)
            self._newest = max(self._newest, end)
            self.ran(job, host, start, end, _outcome(failed, exit_status))
            if failed and self.during(end, end + 1):
                self._note_failure(job, host, failed)
            return
        # A record with no times happened after the earlier records, and before the next timed record.
        self._untimed.append((job, host, max(submitted, self._newest), failed, exit_status, self.place))
        if len(self._untimed) >= 10_000:
            self._place_untimed(time.time())

    def end_of_file(self) -> None:
        self._place_untimed(time.time())

    def _place_untimed(self, before: float) -> None:
        counts = Counter(job for job, *_ in self._untimed)
        for job, host, after, failed, exit_status, place in self._untimed:
            with self.back_at(place):
                if self.during(min(after, before), before + 1):
                    self.started(job, host)
                    self.ended(job, _outcome(failed, exit_status))
                    self._note_failure(job, host, failed)
                    if counts[job] > _MANY_FAILED_LAUNCHES:
                        what = "Jobs failed to launch again and again. The reporting file would show how quickly."
                        self.emit(events.Sign(what, "loop", host, job, invariant="no-retry-loop"))
        self._untimed = []


class Accounting(_WholeAttempts):
    format = "Grid Engine accounting"
    _COLONS = r"[^:]+:[^:]+:(?:[^:]*:){3}\d+:[^:]*:-?\d+:(?:\d{9,}|0):\d+:\d+:\d+:-?\d+:"
    signature = re.compile(rf'(?!\d+:){_COLONS}|\{{(?!"time")(?=.*"job_number":).*"end_time":')

    def take(self, line: str) -> bool:
        if not self.signature.match(line):
            return line.startswith("#")
        if line[0] == "{":
            it = _json_record(line)
            if it.pe_taskid in _WHOLE_JOB:
                times = unix_seconds(it.submission_time), unix_seconds(it.start_time), unix_seconds(it.end_time)
                job = job_name(str(it.job_number), str(it.task_number))
                self.attempt(job, it.hostname, times, it.failed, it.exit_status)
            return True
        fields = line.split(":")
        if _is_whole_job(fields, 41):
            times = unix_seconds(fields[8]), unix_seconds(fields[9]), unix_seconds(fields[10])
            self.attempt(job_name(fields[5], fields[35]), fields[1], times, int(fields[11]), int(fields[12]))
        return True


class Qacct(_WholeAttempts):
    format = "qacct"
    signature = re.compile(r"(?:jobnumber +\d+|failed +\d+(?: +:.*)?) *$")
    _FIELD = re.compile(r"([a-z]\w*)(?: +(.*?))? *$")

    def _begin(self) -> None:
        super()._begin()
        self._fields: dict[str, str] = {}
        self._failed_at = self.place

    def take(self, line: str) -> bool:
        if line.startswith("====="):
            self._end_record()
            return True
        if not (field := self._FIELD.match(line)):
            return False
        if field[1] in self._fields:
            self._end_record()
        self._fields[field[1]] = field[2] or ""
        if field[1] in ("jobnumber", "failed"):
            self._failed_at = self.place
        return True

    def end_of_file(self) -> None:
        self._end_record()
        super().end_of_file()

    def _end_record(self) -> None:
        fields, self._fields = self._fields, {}
        if not fields.keys() & {"jobnumber", "failed", "exit_status"} or fields.get("pe_taskid") not in _WHOLE_JOB:
            return
        with self.back_at(self._failed_at):
            try:
                submitted, start, end = (self._time(fields.get(f"{it}_time", "")) for it in ("qsub", "start", "end"))
                failed, exit_status = (int(fields[it].split()[0]) for it in ("failed", "exit_status"))
                job = job_name(fields["jobnumber"], fields.get("taskid", "0"))
            except (KeyError, ValueError, IndexError):
                advice = "Save the whole output of `LC_ALL=C qacct -j`."
                self.emit(events.Sign("Records of qacct are cut off or damaged.", "unread", advice=advice))
            else:
                self.attempt(job, fields.get("hostname", ""), (submitted, start, end), failed, exit_status)

    def _time(self, text: str) -> float:
        if text in ("", "-/-"):
            return 0
        if text[0].isalpha():
            text = datetime.strptime(text, "%a %b %d %H:%M:%S %Y").isoformat()
        return max(self.time_of(text), 0)


class Reporting(_Records):
    format = "Grid Engine reporting"
    signature = re.compile(
        r'(?:\d{10,16}:|\{"time": ?\d{10,16}, ?"type": ?")'
        r'(?:new_job|job_log|acct|queue|host|\w+_consumable|sharelog|(?=\w*ar)\w+)[:"]'
    )
    _has_job_log = False

    def take(self, line: str) -> bool:
        if not self.signature.match(line):
            return line.startswith("#") or (line.startswith('{"time"') and self._take_json(line))
        if line[0] == "{":
            return self._take_json(line)
        fields = line.split(":", 6)
        if fields[1] == "job_log":
            self._has_job_log = True
            if fields[3] in ("sent", "restart"):
                self._job_log(fields[0], fields[3], job_name(fields[4], fields[5]))
        elif fields[1] == "acct" and _is_whole_job(fields := line.split(":"), 43):
            self._acct(fields[0], job_name(fields[7], fields[37]), fields[3], int(fields[13]), int(fields[14]))
        return True

    def _take_json(self, line: str) -> bool:
        it = _json_report(line)
        if it.pe_taskid in _WHOLE_JOB and it.type in ("job_log", "acct"):
            job = job_name(str(it.job_number), str(it.task_number))
            self._has_job_log |= it.type == "job_log"
            if it.type == "acct":
                record = _json_record(line)
                self._acct(it.time, job, record.hostname, record.failed, record.exit_status)
            elif it.event in ("sent", "restart"):
                self._job_log(it.time, it.event, job)
        return True

    def _job_log(self, stamp: str | int, event: str, job: str) -> None:
        if self.at(f"{unix_seconds(stamp):.0f}"):
            # `put_back` does nothing if an `acct` record has already said how the attempt ended.
            self.started(job, "") if event == "sent" else self.put_back(job)

    def _acct(self, stamp: str | int, job: str, host: str, failed: int, exit_status: int) -> None:
        if (failed or exit_status not in _STILL_RUNNING) and self.at(f"{unix_seconds(stamp):.0f}"):
            if job not in self.attempts and not self._has_job_log:
                self.started(job, host)
            if job in self.attempts:
                self.attempts[job] = host, self.attempts[job][1]
                self.ended(job, _outcome(failed, exit_status))
            if failed:
                self._note_failure(job, host, failed)
