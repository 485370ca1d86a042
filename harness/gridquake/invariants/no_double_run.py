"""A second start is no fault in itself: it is how a job survives the loss of its host."""

from collections import Counter
from collections.abc import Iterator

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.world import World


class NoDoubleRun(Invariant):
    name = "no-double-run"
    promise = (
        "No two attempts of a job run together outside the fencing window, and none starts after it has succeeded."
    )
    needs = (("commands", "faults", "jobs", "witnesses"),)
    limits = ("effect_time",)
    trigger = "a job that starts again, or a fault while one is running"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        # For each attempt that was still there when another began: that other's start.
        self._replaced: dict[tuple[str, str], events.Witnessed] = {}
        self._holds: Counter[str] = Counter()

    def subscriptions(self) -> Subscriptions:
        subscriptions: Subscriptions = {
            "start": self._started,
            **dict.fromkeys(("beat", "exit", "fork"), While(self._replaced, self._went_on)),
            events.ProcessSeen: While(self._replaced, self._process_seen),
            events.JobCommand: self._job_command,
            events.FaultChecked: self._fault_checked,
        }
        return {} if self.world.from_logs else subscriptions

    def deadlines(self) -> Iterator[float]:
        for (job, attempt), successor in self._replaced.items():
            if process := self.world.job(job).processes.get(attempt):
                yield self._deadline(successor, process.host)

    def _deadline(self, successor: events.Witnessed, host: str) -> float:
        """With no fencing promised, the old attempt has only to die soon after it can be reached."""
        fenced_by = successor.latest + self.world.limits["fencing_time"]
        return min(fenced_by, self.world.deadline("effect_time", successor.latest, host))

    def _fault_checked(self, event: events.FaultChecked) -> None:
        self.triggered += event.took_effect and any(job.processes for job in self.world.jobs_on_hosts())

    def _job_command(self, event: events.JobCommand) -> None:
        # Whoever holds a running job, and releases it, has asked for it to run again.
        self._holds.update(event.jobs if event.verb == "hold" else ())
        for name in event.jobs if event.verb == "release" else ():
            if "hold" not in self.world.job(name).commanded:
                del self._holds[name]

    def _process_seen(self, event: events.ProcessSeen) -> None:
        if event.state == "gone":
            self._replaced.pop((event.job, event.attempt), None)

    def _went_on(self, event: events.Witnessed) -> None:
        if successor := self._replaced.get((event.job, event.attempt)):
            overrun_s = event.earliest - self._deadline(successor, event.host)
            if overrun_s > 0:
                later = show_amount(event.earliest - successor.latest, "seconds")
                message = f"still ran on {event.host}, {later} after it had started again on {successor.host}"
                self.suspect(f"job {event.job}", message, [successor, event], ("faults",), overrun_s)

    def _started(self, event: events.Witnessed) -> None:
        job = self.world.job(event.job)
        if job.starts == 1 and not job.success:
            return
        self.triggered += job.starts > job.spans
        # A job that spans hosts has one process on each. Any more, and the oldest have been replaced.
        alive = [attempt for attempt, process in job.processes.items() if not (process.is_child or process.exited)]
        for attempt in alive[: -job.spans]:
            self._replaced.setdefault((job.name, attempt), event)
        subject, first, success = f"job {event.job}", job.first_start or event, job.success
        forgotten = self.world.may_be_forgotten
        if success and event.earliest > success.latest and not forgotten(success):
            self.suspect(subject, "started after it was shown as having succeeded", [success, event], ())
        elif (
            job.starts > job.spans * (1 + self._holds[job.name])
            and job.submission
            and not job.submission.rerun
            and not forgotten(first)
        ):
            self.suspect(subject, "started twice, though it must not be rerun", [first, event], ("commands",))
