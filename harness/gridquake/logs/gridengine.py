"""Grid Engine's messages files, from Sun's releases to Open Cluster Scheduler 9."""

import re

from gridquake.history import events
from gridquake.logs.clock import ISO, SLASHED
from gridquake.logs.gridengine_records import job_name
from gridquake.logs.ruled import RuledReader, rule
from gridquake.logs.signs.table import Meaning

# The stamp, the thread (with its number, from version 9), the host and the level.
_HEAD = rf"({SLASHED}|{ISO})\|[\w .-]+\|(?:-?\d+\|)?[\w.-]+\|[A-Z]\|"
_WRITER = re.compile(r"\|([\w .-]+)\|(?:-?\d+\|)?([\w.-]+)\|[A-Z]\|")
# The threads that only the master has. Old releases cut their names to six letters.
_MASTERS = re.compile("qmaste|worker|reader|schedu|listen|event|timer|signal|mirror")
# A daemon gives its own address when it cannot open its port. The other words are only in the execd's lines.
_NAMES_ITSELF = re.compile(r'error for "[^/"]*/(\w+)/\d+" running on|shepherd of job|active_jobs/|\bPD[CF]\b|\bPTF\b')
_JOB = r"job (\d+)\.(\d+)"


class Messages(RuledReader):
    format = "Grid Engine messages"
    scheduler = "gridengine"
    head = _HEAD
    signature = re.compile(_HEAD)
    seam = re.compile(rf"(?<=\S) +(?=(?:{SLASHED}|{ISO})\|)")

    def _begin(self) -> None:
        super()._begin()
        self._daemon = ""
        self._just_failed = ""
        # The latest time stamp that had a failure, and the jobs that failed then.
        self._failed_now: tuple[float, set[str]] = 0, set()

    @property
    def own_daemon(self) -> str:
        return self._daemon or next((it for it in ("shadowd", "qmaster") if it in self.file), "Grid Engine")

    def _here(self) -> str:
        """Sets `host` to the host that wrote the line, and returns the daemon that wrote the line."""
        if itself := _NAMES_ITSELF.search(self.line):
            self._daemon = itself[1] or "execd"
        if found := _WRITER.search(self.line):
            self.host, thread = found[2], found[1].strip()
            self._daemon = "schedd" if thread == "schedd" else "qmaster" if _MASTERS.match(thread) else self._daemon
        return self.own_daemon

    def tell(self, meaning: Meaning) -> None:
        self._here()
        super().tell(meaning)

    @rule(r"read job database with|qmaster hard descriptor limit|abort qmaster startup|found running qmaster")
    def _is_the_master(self) -> None:
        self._daemon = "qmaster"

    @rule(r"starting up (?:[\w ]+ )?\d+\.\d")
    def _starting(self) -> None:
        self.daemon_started(self._here())

    @rule(r"controlled shutdown(?:.*\(exit state = (\d+)\))?")
    def _stopped(self, status: str | None) -> None:
        """A daemon states its status only if it stops because of an error."""
        daemon = self._here()
        if not status:
            self.daemon_told_to_stop(daemon)
        self.daemon_exited(daemon, int(status or 0))

    @rule(rf"{_JOB} failed on host (\S+) (.*)")
    def _failed(self, job: str, task: str, host: str, why: str) -> None:
        self._daemon, self._just_failed = "qmaster", job_name(job, task)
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
        if job_name(job, task) != self._just_failed:
            self._attempt(job_name(job, task), "", "failed")
        self._just_failed = ""

    @rule(rf"{_JOB} finished on host (\S+)", is_routine=True)
    def _finished(self, job: str, task: str, host: str) -> None:
        self._daemon = "qmaster"
        self._attempt(job_name(job, task), host, "succeeded")

    def _attempt(self, job: str, host: str, outcome: events.Outcome) -> None:
        """Records an attempt whose end alone is logged.

        The attempt counts as started at its end, which can only make the pause before the attempt seem longer.
        """
        if outcome != "succeeded":
            if self._failed_now[0] != self.earliest:
                self._failed_now = self.earliest, set()
            if job in self._failed_now[1]:
                # The line is a copy.
                return
            self._failed_now[1].add(job)
        self.started(job, host)
        self.ended(job, outcome)
