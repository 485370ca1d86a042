"""A job has two names: gridquake's, such as `early-3`, and the scheduler's id, such as `4`. Logs have only the id."""

import re

from gridquake.history.events import Event
from gridquake.invariants.results import Excused, Violation
from gridquake.report.focus import jobs_in

# An id such as `4.0` or `4_1` is recognised by its shape. A duration is matched with its unit, so it is not an id.
_WORD = re.compile(r"\w+(?:[.-]\w+)*(?: s(?:ec\w*)?\b)?")
# A plain number is an id only in a place such as `JobId=4`, `job 4.1`, `StepId=4.batch` or `[4.batch]`.
_NUMBER = re.compile(r"(?:job[ _]?(?:id)?|stepid)[ =:]+(\d+)\b|^\[(\d+)\.\w+\]", re.IGNORECASE)
# HTCondor's event log writes 4.0 as `(004.000.000)`.
_PADDED = re.compile(r"\(0*(\d+)\.0*(\d+)\.000\)")


class JobIds:
    def __init__(self, by_job: dict[str, str]) -> None:
        self.by_job = by_job
        # A scheduler that has lost its state may give one id to several jobs.
        self._jobs: dict[str, list[str]] = {}
        for job, its in by_job.items():
            self._jobs.setdefault(its, []).append(job)
        self._has_plain_numbers = any(map(str.isdecimal, self._jobs))

    def jobs_mentioned(self, line: str) -> list[str]:
        """Returns the jobs whose ids are in a line of a log."""
        if not self._jobs:
            return []
        found = [word for word in _WORD.findall(line) if word in self._jobs and not word.isdecimal()]
        found += map(".".join, _PADDED.findall(line))
        if self._has_plain_numbers:
            found += map("".join, _NUMBER.findall(line))
        return [job for its in dict.fromkeys(found) for job in self._jobs.get(its, ())]

    def describe(self, event: Event) -> str:
        """Returns the event with its jobs' ids, such as `alice submits early-3 (job id 4)`."""
        ids = [self.by_job[job] for job in jobs_in(event) if job in self.by_job]
        return f"{event} (job id{'s' * (len(ids) > 1)} {', '.join(ids)})" if ids else str(event)

    def subject_of(self, case: Violation | Excused) -> str:
        """Returns the subject with the job's id, such as `Job early-3 (id 4)`."""
        kind, _, job = case.subject.partition(" ")
        if kind == "job" and job in self.by_job:
            return f"Job {job} (id {self.by_job[job]})"
        return case.subject[:1].upper() + case.subject[1:]
