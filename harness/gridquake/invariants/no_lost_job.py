"""Dropping a job that has ended is no loss, so each case must show that the job had not."""

from collections.abc import Iterator

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.history.recent import forget_oldest
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.world import World


class NoLostJob(Invariant):
    name = "no-lost-job"
    promise = "An acknowledged job is never forgotten, and its id is never given to another."
    needs = (("commands", "jobs"),)
    limits = ("durable_time",)
    trigger = "an acknowledged job that is looked for"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._owners: dict[str, str] = {}
        # From logs, where each source may be another cluster's.
        self._accepted: dict[tuple[str, str], events.JobAccepted] = {}
        self._restarted_at: dict[str, float] = {}
        self._found: set[str] = set()
        self._missing: dict[str, events.JobUnlisted] = {}
        self._ran_unlisted: set[str] = set()

    def subscriptions(self) -> Subscriptions:
        return {
            events.Answer: self._answered,
            events.DaemonStarted: lambda event: self._restarted_at.update({event.source: event.earliest}),
            events.JobAccepted: self._accepted_in_a_log,
            events.JobSeen: self._seen,
            events.JobUnlisted: self._unlisted,
            events.Witnessed: While(self._missing, self._witnessed),
            events.Watching: While(self._missing, self._watching),
        }

    def deadlines(self) -> Iterator[float]:
        for name, unlisted in self._missing.items():
            if not self._may_be_dropped(name):
                yield self._deadline(unlisted)

    def times_triggered(self) -> int:
        return self.triggered + len(self._found)

    def forget_old(self) -> None:
        forget_oldest(self._accepted)

    def forget(self, jobs: set[str]) -> None:
        self.triggered += len(self._found & jobs)
        self._found -= jobs

    def _accepted_in_a_log(self, event: events.JobAccepted) -> None:
        self.triggered += 1
        before = self._accepted.setdefault((event.source, event.job), event)
        # With no restart between them, it is one line logged twice, or ids that have wrapped around.
        if before is not event and before.earliest < self._restarted_at.get(event.source, 0):
            self._accepted[event.source, event.job] = event
            self.suspect(f"job {event.job}", "had its id given again to another job", [before, event], (), weight=1)

    def _may_be_dropped(self, name: str) -> bool:
        """Where ended jobs are listed, one that went missing while it ran is lost even if it then ends."""
        job = self.world.job(name)
        outlived_it = name in self._ran_unlisted and "endings" in self.world.coverage.reach
        return job.state in events.FINISHED and (job.cancel_sent or not outlived_it)

    def _deadline(self, unlisted: events.JobUnlisted) -> float:
        """A master that has just restarted may answer before it has read all its state."""
        return self.world.deadline("effect_time", unlisted.latest, None)

    def _answered(self, event: events.Answer) -> None:
        submission = self.world.answered
        if type(submission) is not events.Submission or event.reply != "acknowledged":
            return
        for name in submission.jobs:
            if self.world.job(name).state:
                self._found.add(name)
        for name, job_id in zip(submission.jobs, event.ids, strict=False):
            if (owner := self._owners.setdefault(job_id, name)) != name:
                self._owners[job_id] = name
                self._accuse(owner, f"had its id, {job_id}, given again to job {name}", [submission, event], ())

    def _seen(self, event: events.JobSeen) -> None:
        if self.world.job(event.job).ack:
            self._found.add(event.job)
        if self._missing or self._ran_unlisted:
            self._missing.pop(event.job, None)
            self._ran_unlisted.discard(event.job)

    def _unlisted(self, event: events.JobUnlisted) -> None:
        if event.for_good and (accepted := self._accepted.get((event.source, event.job))):
            self.suspect(f"job {event.job}", "was acknowledged, and was gone after a restart", [accepted, event], ())
        job = self.world.job(event.job)
        # A job that leaves no record may have run and been cleared away between two looks.
        if job.ack and job.unlisted and job.submission and job.submission.witnessed:
            self._missing[event.job] = event

    def _witnessed(self, event: events.Witnessed) -> None:
        unlisted = self._missing.get(event.job)
        # A cancelled job that runs on is a matter for `honest-ack`.
        if not unlisted or self.world.job(event.job).cancel_sent:
            return
        if event.earliest > unlisted.latest:
            self._ran_unlisted.add(event.job)
        if (overrun_s := event.earliest - self._deadline(unlisted)) > 0:
            self._accuse(event.job, "is running, but is not listed", [unlisted, event], ("commands",), overrun_s)

    def _watching(self, event: events.Watching) -> None:
        if "endings" not in event.sees:
            return
        for name, unlisted in list(self._missing.items()):
            if self._may_be_dropped(name):
                del self._missing[name]
            elif (overrun_s := event.earliest - self._deadline(unlisted)) > 0:
                message = (
                    f"had not ended, but went unlisted for {show_amount(event.earliest - unlisted.latest, 'seconds')}"
                )
                self._accuse(name, message, [unlisted, event], ("commands", "witnesses"), overrun_s)

    def _accuse(
        self,
        name: str,
        message: str,
        evidence: list[events.Event],
        needs: tuple[events.Aspect, ...],
        overrun_s: float | None = None,
    ) -> None:
        ack, submission = self.world.job(name).ack, self.world.job(name).submission
        assert ack
        faults = (its.fault for its in self.world.disturbances.values())
        kill = next((fault for fault in faults if fault.nature.is_lethal and fault.latest >= ack.earliest), None)
        if self.world.may_be_forgotten(ack):
            return
        before = [event for event in (submission, ack, kill) if event]
        self.suspect(f"job {name}", message, [*before, *evidence], needs, overrun_s)
