"""The scheduler's view may lag behind its hosts, but must catch up with them."""

from collections.abc import Iterator

from msgspec import Struct

from gridquake.history import events
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.world import Job, World

Change = events.JobSeen | events.JobUnlisted | events.Witnessed | events.ProcessSeen | events.AttemptEnded


class _Mismatch(Struct, gc=False):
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
        # The jobs whose process has gone since they were last sent to a host.
        self._died: set[str] = set()

    def subscriptions(self) -> Subscriptions:
        subscriptions: Subscriptions = {
            **dict.fromkeys((events.JobSeen, events.JobUnlisted, events.ProcessSeen), self._changed),
            **dict.fromkeys((events.AttemptEnded, "start", "exit", "fork"), self._changed),
            events.Watching: While(self._mismatches, self._watching),
        }
        return {} if self.world.from_logs else subscriptions

    def forget(self, jobs: set[str]) -> None:
        self._died -= jobs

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

    def _changed(self, event: Change) -> None:
        """Any news of a job starts its clock afresh: only a view that stands still can be stuck."""
        name = event.job
        job = self.world.job(name)
        state = job.state
        if name in self._mismatches:
            del self._mismatches[name]
        if type(event) is events.ProcessSeen and event.state == "gone":
            self._died.add(name)
        elif name in self._died and (type(event) is events.AttemptEnded or state in ("queued", "held")):
            self._died.remove(name)
        if job.unlisted or not (job.submission and job.submission.witnessed):
            return
        if what := self._mismatch(job):
            host = next(iter(job.processes.values())).host if job.processes else job.host
            self._mismatches[name] = _Mismatch(what, event, job.rests_on(host))
        elif state in ("running", "succeeded"):
            self.triggered += 1

    def _mismatch(self, job: Job) -> str:
        state = job.state
        if state == "succeeded" and not job.has_exited_well:
            return "is shown as having succeeded, but its witness says that it " + (
                "did not" if job.starts else "never ran"
            )
        if job.processes:
            is_amiss = state in ("queued", "succeeded", "failed", "cancelled")
        else:
            # One that is suspended may never have been seen to start, here or on another of its hosts.
            is_amiss = state == "running" or (state == "suspended" and job.name in self._died and job.spans == 1)
        # What becomes of a job that is cancelled or held is a matter for `honest-ack`.
        if not is_amiss or "processes" not in self.world.coverage.reach or job.cancel_sent:
            return ""
        return f"is shown as {state}, but {'its process is still there' if job.processes else 'has no process'}"

    def _watching(self, event: events.Watching) -> None:
        coverage = self.world.coverage
        on_hosts: events.Aspect = "processes" if "processes" in coverage.reach else "witnesses"
        seen_until = coverage.watched_until("jobs", "witnesses", on_hosts)
        for name, mismatch in self._mismatches.items():
            if seen_until > mismatch.since.latest and (overrun_s := seen_until - self._deadline(mismatch)) > 0:
                now = coverage.moment(event, seen_until)
                self.suspect(f"job {name}", mismatch.what, [mismatch.since, now], ("faults", on_hosts), overrun_s)
