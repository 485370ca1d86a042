"""The scheduler's view may lag behind its hosts, but must catch up with them."""

from collections.abc import Iterator
from typing import NamedTuple

from gridquake.history import events
from gridquake.invariants.base import Invariant, Subscriptions
from gridquake.invariants.world import Job, World

Change = events.JobSeen | events.JobUnlisted | events.Witnessed | events.ProcessSeen | events.AttemptEnded


class _Mismatch(NamedTuple):
    what: str
    since: Change
    host: str | None


class ViewMatchesHosts(Invariant):
    name = "view-matches-hosts"
    promise = "After healing, the scheduler's view equals the witnesses': no orphan, no phantom."
    needs = (("commands", "faults", "jobs", "witnesses"),)
    limits = ("effect_time", "start_time", "notice_time")
    trigger = "a job that is shown as running, or as having succeeded"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._mismatches: dict[str, _Mismatch] = {}
        self._succeeded: set[str] = set()
        # The jobs whose process has gone since they were last sent to a host.
        self._died: set[str] = set()

    def subscriptions(self) -> Subscriptions:
        changes = (events.JobSeen, events.JobUnlisted, events.ProcessSeen, events.AttemptEnded)
        subscriptions: Subscriptions = {events.Witnessed: self._witnessed, events.Watching: self._watching}
        return {} if self.world.from_logs else subscriptions | dict.fromkeys(changes, self._changed)

    def deadlines(self) -> Iterator[float]:
        for name, mismatch in self._mismatches.items():
            # A job that is retried over and over would keep the run open for ever.
            if max(self.world.job(name).starts, self.world.job(name).attempts) <= 2:
                yield self._deadline(mismatch)

    def _deadline(self, mismatch: _Mismatch) -> float:
        """A job is shown as running from its dispatch, which may be a whole start time early."""
        world = self.world
        further_s = world.limits["start_time"] + world.limits["notice_time"]
        return world.deadline("effect_time", mismatch.since.latest, mismatch.host) + further_s

    def _witnessed(self, event: events.Witnessed) -> None:
        if event.exit_code == 0:
            self._succeeded.add(event.job)
        if event.did != "beat":
            self._changed(event)

    def _changed(self, event: Change) -> None:
        """Any news of a job starts its clock afresh: only a view that stands still can be stuck."""
        job = self.world.job(event.job)
        self._mismatches.pop(job.name, None)
        if isinstance(event, events.ProcessSeen) and event.state == "gone":
            self._died.add(job.name)
        elif isinstance(event, events.AttemptEnded) or job.state in ("queued", "held"):
            self._died.discard(job.name)
        if job.unlisted or not (job.submission and job.submission.witnessed):
            return
        if what := self._mismatch(job):
            host = next((process.host for process in job.processes.values()), job.host)
            self._mismatches[job.name] = _Mismatch(what, event, host if job.spans == 1 else None)
        else:
            self.triggered += job.state in ("running", "succeeded")

    def _mismatch(self, job: Job) -> str:
        if job.state == "succeeded" and job.name not in self._succeeded:
            return "is shown as having succeeded, but its witness says that it " + (
                "did not" if job.starts else "never ran"
            )
        # What becomes of a job that is cancelled or held is a matter for `honest-ack`.
        if "processes" not in self.world.coverage.aspects() or job.cancel_sent:
            return ""
        # One that is suspended as it is launched is stopped before its witness can speak.
        should_be_there = job.state == "running" or (
            job.state == "suspended" and job.name in self._died and job.spans == 1
        )
        if should_be_there and not job.processes:
            return f"is shown as {job.state}, but has no process"
        if job.state in ("queued", "succeeded", "failed", "cancelled") and job.processes:
            return f"is shown as {job.state}, but its process is still there"
        return ""

    def _watching(self, event: events.Watching) -> None:
        if not self._mismatches:
            return
        coverage = self.world.coverage
        on_hosts: events.Aspect = "processes" if "processes" in coverage.aspects() else "witnesses"
        seen_until = coverage.watched_until("jobs", "witnesses", on_hosts)
        for name, mismatch in self._mismatches.items():
            if (overrun_s := seen_until - self._deadline(mismatch)) > 0:
                now = coverage.moment(event, seen_until)
                self.suspect(f"job {name}", mismatch.what, [mismatch.since, now], ("faults", on_hosts), overrun_s)
