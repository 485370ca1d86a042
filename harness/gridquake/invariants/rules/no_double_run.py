"""A second start is no fault in itself, because that is how a job survives the loss of its host."""

from collections.abc import Iterator

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import Breach, Kind
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.jobs import Job
from gridquake.invariants.rules.rule import Rule

# With no fencing promised, an old attempt has only to die soon after it can be reached.
_LIMITS: dict[Kind, str] = {"unfenced": "fencing_time", "overlap": "effect_time"}


class NoDoubleRun(Rule):
    name = "no-double-run"
    promise = "Two attempts of a job do not run together, and a job that has succeeded does not run again."
    needs = (("commands", "faults", "jobs", "witnesses"),)
    limits = ("effect_time",)
    trigger = "an attempt that ends or is replaced, or a fault while an attempt is running"
    is_tested_by_faults = True

    def begin(self) -> None:
        # For each attempt that was still there when another began: the start of that other attempt.
        self._replaced: dict[tuple[str, str], events.Witnessed] = {}

    def subscriptions(self) -> Subscriptions:
        return {"start": self._started, **dict.fromkeys(("beat", "exit", "fork"), While(self._replaced, self._went_on))}

    def more_subscriptions(self) -> Iterator[Subscriptions]:
        yield {events.ProcessSeen: While(self._replaced, self._process_seen)}

    def times_triggered(self) -> int:
        return self.triggered + self.world.attempts.ended

    def pending(self, now: float) -> Iterator[Breach]:
        for (name, attempt), successor in self._replaced.items():
            if process := self.world.job(name).processes.get(attempt):
                yield _overlap("overlap", successor, process.host, now)

    def _process_seen(self, event: events.ProcessSeen) -> None:
        if event.state == "gone":
            self._replaced.pop((event.job, event.attempt), None)

    def _went_on(self, event: events.Witnessed) -> None:
        if not (successor := self._replaced.get((event.job, event.attempt))):
            return
        for kind, limit in _LIMITS.items():
            if self.is_late(successor.latest, event.earliest, limit):
                later = show_amount(event.earliest - successor.latest, "seconds")
                message = f"still ran on {event.host}, {later} after it had started again on {successor.host}"
                self.report(
                    _overlap(kind, successor, event.host, event.earliest), message, [successor, event], ("commands",)
                )

    def _started(self, event: events.Witnessed) -> None:
        job = self.world.job(event.job)
        if job.starts == 1 and not job.success:
            return
        self.triggered += job.starts > job.spans
        # A job that spans hosts has one process on each host. If there are more, the oldest have been replaced.
        alive = [attempt for attempt, process in job.processes.items() if not (process.is_child or process.exited)]
        for attempt in alive[: -job.spans]:
            self._replaced.setdefault((job.name, attempt), event)
        if job.success and event.earliest > job.success.latest:
            self._accuse("start-after-success", job.success, event, "started after it was shown as having succeeded")
        elif job.starts > job.spans:
            self._judge_rerun(job, job.earlier_starts[-job.spans], event)

    def _judge_rerun(self, job: Job, before: events.Witnessed, event: events.Witnessed) -> None:
        if job.submission and not job.submission.rerun:
            self._accuse("forbidden-rerun", before, event, "started twice, though it must not be rerun")
        elif (done := job.earlier_exit) and done.exit_code == 0 and job.spans == 1 and done.attempt == before.attempt:
            message = f"had exited with status 0 on {done.host}, and was started again"
            self.report(self.result_thrown_away(before, done, event.latest), message, [before, done, event])

    def _accuse(self, kind: Kind, before: events.Event, start: events.Witnessed, message: str) -> None:
        breach = Breach(kind, f"job {start.job}", before.earliest, start.latest, [start.job], remembered=[before])
        self.report(breach, message, [before, start])


def _overlap(kind: Kind, successor: events.Witnessed, host: str, until: float) -> Breach:
    return Breach(
        kind, f"job {successor.job}", successor.latest, until, [successor.job], [host], limits=(_LIMITS[kind],)
    )
