"""Grid Engine's messages, reporting and accounting files, from Sun's releases to Open Cluster Scheduler 9."""

import re
import time
from collections import Counter

import msgspec

from gridquake.history import events
from gridquake.logs.clock import ISO, SLASHED
from gridquake.logs.reader import Place, Reader
from gridquake.logs.ruled import RuledReader, rule

# The stamp, the thread (with its number, from version 9), the host and the level.
_HEAD = rf"({SLASHED}|{ISO})\|[\w ]+\|(?:\d+\|)?[\w.-]+\|[A-Z]\|"
_JOB = r"job (\d+)\.(\d+)"
# The codes in sge_status(5) for a failure before the job began, and for a job that was moved on purpose.
_NOT_LAUNCHED = range(1, 12)
_MANY_FAILED_LAUNCHES = 6
_MIGRATED, _RESCHEDULED = 24, 25


def _name(job: str, task: str) -> str:
    """Returns a job's name. A job that is not an array is task 1 in messages, and task 0 in records."""
    return job if task in ("-1", "0", "1") else f"{job}.{task}"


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


class Messages(RuledReader):
    format = "Grid Engine messages"
    scheduler = "gridengine"
    head = _HEAD
    signature = re.compile(_HEAD)
    seam = re.compile(rf"(?<=\S) +(?=(?:{SLASHED}|{ISO})\|)")

    def _begin(self) -> None:
        super()._begin()
        self._daemon = "execd"
        self._just_failed = ""

    def _here(self) -> str:
        """Sets `host` to the host that the line names, and returns the daemon that wrote the line."""
        if found := re.search(r"\|([\w.-]+)\|[A-Z]\|", self.line):
            self.host = found[1]
        return self._daemon

    @rule(r"read job database with|qmaster hard descriptor limit")
    def _is_the_master(self) -> None:
        self._daemon = "qmaster"

    @rule(r"starting up \w+ \d")
    def _starting(self) -> None:
        self.daemon_started(self._here())

    @rule(r"controlled shutdown")
    def _stopped(self) -> None:
        self.daemon_told_to_stop(self._here())
        self.daemon_exited(self._daemon, 0)

    @rule(r"(?<=\|C\|)(?!.*(?:startup|registration))(?:!!!!|.*\babort\b|.*(?:malloc|out of memory))")
    def _aborting(self) -> None:
        self._daemon = "qmaster" if re.search(r"\|(?:worker|schedu|listen|event_| *timer)", self.line) else self._daemon
        self.daemon_exited(self._here(), None)

    @rule(rf"{_JOB} failed on host (\S+) (.*)")
    def _failed(self, job: str, task: str, host: str, why: str) -> None:
        self._daemon, self._just_failed = "qmaster", _name(job, task)
        on_purpose = re.search("manual/auto rescheduling|migrating", why)
        not_launched = re.match(
            r"(?:general )?(?:assumedly before job|before (?:job|prolog|pestart)|in (?:prolog|pestart))", why
        )
        self._attempt(
            self._just_failed, host, "interrupted" if on_purpose else "launch-failed" if not_launched else "failed"
        )

    @rule(rf"rescheduling {_JOB}")
    def _rescheduling(self, job: str, task: str) -> None:
        # This line follows the line about the failure, unless an excerpt has left that line out.
        if _name(job, task) != self._just_failed:
            self._attempt(_name(job, task), "", "failed")
        self._just_failed = ""

    @rule(rf"{_JOB} finished on host (\S+)")
    def _finished(self, job: str, task: str, host: str) -> None:
        self._daemon = "qmaster"
        self._attempt(_name(job, task), host, "succeeded")

    def _attempt(self, job: str, host: str, outcome: events.Outcome) -> None:
        """Records an attempt whose end alone is logged.

        The attempt counts as started at its end, which can only make the pause before the attempt seem longer.
        """
        self.started(job, host)
        self.ended(job, outcome)

    @rule(rf"scheduler tries to schedule {_JOB} twice")
    def _ordered_twice(self, job: str, task: str) -> None:
        what = "A job was ordered to start twice. The master refused, but its view and the scheduler's differ."
        self.emit(events.Sign(what, "double-run", job=f"{job}.{task}", invariant="no-hung-listener"))


class _JsonRecord(msgspec.Struct):
    job_number: int
    start_time: int
    end_time: int
    task_number: int = 0
    hostname: str = ""
    failed: int = 0
    exit_status: int = 0
    pe_taskid: str | None = None


class Accounting(Reader):
    format = "Grid Engine accounting"
    scheduler = "gridengine"
    _COLONS = r"[^:]+:[^:]+:(?:[^:]*:){3}\d+:[^:]*:-?\d+:\d{9,}:\d+:\d+:\d+:\d+:"
    signature = re.compile(rf'(?!\d+:){_COLONS}|\{{(?!"time").*"job_number":.*"end_time":')
    _newest: float
    _decode = msgspec.json.Decoder(_JsonRecord).decode

    def take(self, line: str) -> bool:
        if not self.signature.match(line):
            return False
        if line[0] == "{":
            record = self._decode(line)
            job, start, end = _name(str(record.job_number), str(record.task_number)), record.start_time, record.end_time
            if start and not record.pe_taskid:
                self.ran(
                    job,
                    record.hostname,
                    unix_seconds(start),
                    unix_seconds(end),
                    _outcome(record.failed, record.exit_status),
                )
            return True
        fields = line.split(":")
        # Skip the record of one task of a parallel job, because the job's own record covers the task.
        if len(fields) <= 41 or fields[41] == "NONE":
            job, outcome = _name(fields[5], fields[35]), _outcome(int(fields[11]), int(fields[12]))
            if fields[9] != "0":
                self._newest = max(self._newest, unix_seconds(fields[10]))
                self.ran(job, fields[1], unix_seconds(fields[9]), unix_seconds(fields[10]), outcome)
            else:
                self._never_began(job, fields[1], unix_seconds(fields[8]), outcome)
        return True

    def _begin(self) -> None:
        super()._begin()
        self._newest = 0.0
        self._untimed: list[tuple[str, str, float, events.Outcome, Place]] = []

    def _never_began(self, job: str, host: str, submitted: float, outcome: events.Outcome) -> None:
        """Keeps a record that has no times. It happened after the earlier records and before the next timed record."""
        if len(self._untimed) < 10_000:
            self._untimed.append((job, host, max(submitted, self._newest), outcome, self.place))

    def ran(self, job: str, host: str, start: float, end: float, outcome: events.Outcome | None) -> None:
        if self._untimed:
            self._place_untimed(end)
        super().ran(job, host, start, end, outcome)

    def end_of_file(self) -> None:
        self._place_untimed(time.time())

    def _place_untimed(self, before: float) -> None:
        counts = Counter(job for job, *_ in self._untimed)
        for job, host, after, outcome, place in self._untimed:
            with self.back_at(place):
                if self.during(min(after, before), before + 1):
                    self.started(job, host)
                    self.ended(job, outcome)
                    if counts[job] > _MANY_FAILED_LAUNCHES:
                        what = "Jobs failed to launch again and again. The reporting file would show how quickly."
                        self.emit(events.Sign(what, "loop", host, job, invariant="no-retry-loop"))
        self._untimed = []


class Reporting(Reader):
    format = "Grid Engine reporting"
    scheduler = "gridengine"
    signature = re.compile(r"\d{10,16}:(?:new_job|job_log|acct|queue|host|\w+_consumable|sharelog|(?=\w*ar)\w+):")

    def take(self, line: str) -> bool:
        if not self.signature.match(line):
            return False
        fields = line.split(":")
        if fields[1] == "job_log" and fields[3] in ("sent", "restart") and self.at(f"{unix_seconds(fields[0]):.0f}"):
            job = _name(fields[4], fields[5])
            if fields[3] == "sent":
                self.started(job, "")
            else:
                # This does nothing if an `acct` record has already said how the attempt ended.
                self.put_back(job)
        elif (
            fields[1] == "acct"
            and (len(fields) <= 43 or fields[43] == "NONE")
            and self.at(f"{unix_seconds(fields[0]):.0f}")
        ):
            job = _name(fields[7], fields[37])
            if job not in self.attempts and not self._has_job_log:
                self.started(job, fields[3])
            if job in self.attempts:
                self.attempts[job] = fields[3], self.attempts[job][1]
                self.ended(job, _outcome(int(fields[13]), int(fields[14])))
        self._has_job_log |= fields[1] == "job_log"
        return True

    _has_job_log = False
