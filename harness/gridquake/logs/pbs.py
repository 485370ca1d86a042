"""The logs of OpenPBS, PBS Professional and Torque: those of the daemons, and the accounting log."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from gridquake.history import events
from gridquake.logs.declared import DeclaredReader, Happening
from gridquake.logs.reader import Reader
from gridquake.logs.signs.table import Meaning

_STAMP = r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(?:\.\d++)?"
_SEAM = re.compile(rf"(?<=\S) +(?={_STAMP};)")
# The record of a whole array, such as `7[]`, is no attempt.
_JOB_ID = r"\d++(?:\[\d++\]|-\d++)?+(?:\.[\w.-]++)?+"
# The exit statuses of a job that was run again, checkpointed or killed on purpose.
_ON_PURPOSE = (-11, -12, -15, 265, 271)


class PbsLog(DeclaredReader):
    format = "PBS daemon log"
    scheduler = "pbs"
    # The stamp, the kind of event, and the daemon. OpenPBS adds the daemon's host, and Torque adds its thread.
    begins = (
        rf"(?P<time>{_STAMP});[0-9a-f]{{2,4}}; *+(?i:pbs_)?+(?P<daemon>[A-Za-z_]++)(?:@(?P<host>[\w.-]++)|\.\d++)?;"
    )
    seam = _SEAM
    job_id = _JOB_ID
    happenings: ClassVar[Mapping[Happening, Sequence[str]]] = {
        "attempt_started": [
            "Job;{job};Job Run at request of * on exec_vnode ({hosts}",
            "Job;{job};Job Run at request of",
        ],
        "attempt_succeeded": ["Job;{job};Exit_status=0"],
        "attempt_interrupted": [
            *(f"Job;{{job}};Exit_status={status}" for status in _ON_PURPOSE),
            "Job;{job};Job Rerun",
        ],
        "attempt_failed": ["Job;{job};Exit_status=", "Job;{job};Unable to Run Job"],
        "daemon_started": [
            "Fil;*started, initialization type =",
            "Svr;*started, initialization type =",
            "Svr;pbs_mom;Is up",
            "Svr;pbs_mom;Mom pid = {number} ready",
            "Svr;*pbs_sched startup pid",
        ],
        "daemon_told_to_stop": ["Svr;*;Starting to shutdown the server"],
        "daemon_stopped": [
            "Svr;*;Server shutdown completed",
            "Svr;pbs_mom;Is down",
            "Svr;die;caught signal 15",
            "Svr;die;caught signal 2$",
        ],
    }


class Tracejob(DeclaredReader):
    """Reads what `tracejob` prints: the lines about one job, from all the logs, without the job's id."""

    format = "tracejob output"
    scheduler = "pbs"
    begins = rf"(?P<time>{_STAMP}) +[SLMA] {{3,}}+"
    happenings: ClassVar[Mapping[Happening, Sequence[str]]] = {}
    _HEADING = re.compile(rf"Job: ({_JOB_ID})")
    _job = ""

    def _take_wrapped(self, line: str) -> bool:
        if heading := self._HEADING.match(line):
            self._job = heading[1]
        return bool(heading) or super()._take_wrapped(line)

    def tell(self, meaning: Meaning) -> None:
        super().tell(meaning._replace(parts={"job": self._job} | meaning.parts))


class PbsAccounting(Reader):
    format = "PBS accounting"
    scheduler = "pbs"
    signature = re.compile(rf"({_STAMP});([A-Za-z]);([^;]*);")
    _JOB = re.compile(_JOB_ID)
    _FIELD = re.compile(r" (start|end|Exit_status|exec_host)=([\w.-]*)")

    def take(self, line: str) -> bool:
        if not (record := self.signature.match(line)):
            return False
        stamp, kind, name = record.groups()
        # These are the records of a start, a rerun, an end and an abort.
        if kind not in "SREA" or not (found := self._JOB.fullmatch(name)) or not self.at(stamp):
            return True
        job, fields = found[0], dict(self._FIELD.findall(" " + line[record.end() :]))
        host = fields.get("exec_host", "")
        if kind == "S":
            self.put_back(job)
            self.started(job, host)
        elif kind == "A":
            self._look_up(line, job, host)
        elif "Exit_status" in fields or kind == "E":
            self._ended(job, host, fields)
        else:
            self.put_back(job)
        return True

    def _ended(self, job: str, host: str, fields: dict[str, str]) -> None:
        status = int(fields.get("Exit_status", ""))
        outcome: events.Outcome = "interrupted" if status in _ON_PURPOSE else "failed" if status else "succeeded"
        if job in self.attempts:
            self.ended(job, outcome)
        else:
            # A job whose launch fails may have no record of its start. Or the job began before this file did.
            start, end = int(fields.get("start") or 0), int(fields.get("end") or 0)
            self.ran(job, host, self.earliest - (end - start if 0 < start < end else 0), self.earliest, outcome)
        if status < 0:
            # Only PBS itself gives a status below 0.
            self._look_up(f";Exit_status={status}", job, host)

    def _look_up(self, text: str, job: str, host: str) -> None:
        if meaning := self.meaning_of(text):
            self.tell(meaning._replace(parts={"hosts": host} | meaning.parts | {"job": job}))
