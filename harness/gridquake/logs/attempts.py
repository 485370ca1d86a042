"""Tracks the attempts that are running, and decides which of their ends count as failures."""

from math import inf

from gridquake.history import events
from gridquake.history.recent import REMEMBERED, forget_oldest
from gridquake.logs.cursor import DISORDER_S, Cursor

# A log cannot prove that the following two kinds of end are failures. So their outcome is `requeued`: the judge
# accuses nobody of them, and many of them in a row are an incident.
# An attempt that lasted this long. A job that checkpoints ends like a job that fails.
LONG_RUN_S = 3600
# A requeue for no stated reason after this long. It may be a preemption.
SHORT_RUN_S = 30

# An attempt with no end in the log is remembered for at least this long.
_REMEMBERED_S = 2 * LONG_RUN_S


class Attempts(Cursor):
    def _begin(self) -> None:
        super()._begin()
        # For each running job: its host and its start time.
        self.attempts: dict[str, tuple[str, float]] = {}
        # For each job: the end of the last record of an attempt that did not succeed.
        self._recorded_until: dict[str, float] = {}

    def forget_old_attempts(self) -> None:
        if len(self.attempts) > REMEMBERED and next(iter(self.attempts.values()))[1] < self.earliest - _REMEMBERED_S:
            recent = {job: it for job, it in self.attempts.items() if it[1] > self.earliest - _REMEMBERED_S * 0.75}
            forget_oldest(self.attempts)
            self.attempts |= recent

    def started(self, job: str, host: str) -> None:
        self.sees.add("attempts")
        self.attempts[job] = host, self.earliest
        self.emit(events.AttemptStarted(job, host))

    def ended(self, job: str, outcome: events.Outcome) -> bool:
        """Ends a job's attempt, and returns whether one was running. One end is often logged twice, or in two ways."""
        if attempt := self.attempts.pop(job, None):
            if outcome == "failed" and self.earliest - attempt[1] > LONG_RUN_S:
                outcome = "requeued"
            self.emit(events.AttemptEnded(job, attempt[0], outcome))
        return bool(attempt)

    def excuse(self, job: str) -> None:
        """Marks a job's recent failure as an interruption, because a later line says that the end was on purpose."""
        for event in reversed(self.events[-100:]):
            if isinstance(event, events.AttemptEnded) and event.job == job and event.outcome in ("failed", "requeued"):
                if self.earliest - event.earliest < DISORDER_S:
                    event.outcome = "interrupted"
                return

    def put_back(self, job: str) -> None:
        """Ends an attempt that was requeued for a reason that the log does not give."""
        if attempt := self.attempts.get(job):
            self.ended(job, "failed" if self.latest - attempt[1] < SHORT_RUN_S else "requeued")

    def ran(self, job: str, host: str, start: float, end: float, outcome: events.Outcome | None) -> None:
        """Emits a whole attempt from one record. No outcome means that the job was requeued for no stated reason."""
        if outcome != "succeeded":
            # Records of different jobs have no order, but one job's records do.
            previous_end = self._recorded_until.pop(job, -inf)
            self._recorded_until[job] = end
            forget_oldest(self._recorded_until)
            if end < previous_end:
                self.went_back_s = inf
            elif start < end == previous_end:
                # The record is a copy.
                return
        if self.during(start, end + 1):
            self.during(start, start + 1)
            self.started(job, host)
            self.during(end, end + 1)
            self.ended(job, outcome) if outcome else self.put_back(job)

    def acknowledged(self, command: events.JobCommand | events.HostCommand) -> None:
        """Emits a command and its acknowledgement. A log shows a command only after the command was accepted."""
        self.emit(command)
        self.emit(events.Answer(command.command, "acknowledged"))
