"""The scheduler's view may lag behind its hosts, but the view must catch up with them."""

from collections.abc import Iterator

from gridquake.history import events
from gridquake.invariants.breach import Breach, Kind
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.jobs import Job
from gridquake.invariants.rules.rule import Rule

Change = events.JobSeen | events.JobUnlisted | events.Witnessed | events.ProcessSeen | events.AttemptEnded
_UNSUCCESSFUL = ("queued", "held", "failed")


class ViewMatchesHosts(Rule):
    name = "view-matches-hosts"
    promise = "The scheduler's view of a job catches up with what the job's witness shows."
    needs = (("commands", "faults", "jobs", "witnesses"),)
    # A job is shown as running from its dispatch, which may be a whole `start_time` early.
    limits = ("effect_time", "start_time", "notice_time")
    trigger = "a job that is shown as running, or as having succeeded"

    def begin(self) -> None:
        # For each job: what is amiss, and the last news of the job.
        self._mismatches: dict[str, tuple[str, Change]] = {}
        # The jobs whose process has gone since they were last sent to a host.
        self._died: set[str] = set()
        self._allowed_s = sum(map(self.world.limits.__getitem__, self.limits))

    def subscriptions(self) -> Subscriptions:
        return {
            **dict.fromkeys((events.JobSeen, events.JobUnlisted, events.ProcessSeen), self._changed),
            **dict.fromkeys((events.AttemptEnded, "start", "exit", "fork"), self._changed),
            events.Watching: While(self._mismatches, self._watching),
        }

    def forget(self, jobs: set[str]) -> None:
        self._died -= jobs

    def pending(self, now: float) -> Iterator[Breach]:
        for job in map(self.world.job, self._mismatches):
            # A job that is retried over and over would keep the run open for ever.
            if max(job.starts, job.attempts) <= 2:
                yield self._breach(job, now)

    def _changed(self, event: Change) -> None:
        """Any news of a job starts its clock afresh, because only a view that stands still can be stuck."""
        name = event.job
        job = self.world.job(name)
        if name in self._mismatches:
            del self._mismatches[name]
        if type(event) is events.ProcessSeen and event.state == "gone":
            self._died.add(name)
        elif name in self._died and (type(event) is events.AttemptEnded or job.state in ("queued", "held")):
            self._died.remove(name)
        if job.unlisted or not (job.submission and job.submission.witnessed):
            return
        if what := self._mismatch(job):
            self._mismatches[name] = what, event
        elif job.state in ("running", "succeeded"):
            self.triggered += 1

    def _mismatch(self, job: Job) -> str:
        state = job.state
        if state == "succeeded" and not job.has_exited_well:
            return (
                f"is shown as having succeeded, but its witness says that it {'did not' if job.starts else 'never ran'}"
            )
        if job.processes:
            if state == "running" and job.spans > 1 and not (job.is_whole or job.part_exits):
                return f"is shown as running, but has not started on all of its {job.spans} hosts"
            is_amiss = state in ("queued", "succeeded", "failed", "cancelled")
        elif state in _UNSUCCESSFUL and _has_lost_its_success(job):
            return f"is shown as {state}, but its witness says that it exited with status 0"
        else:
            # A suspended job may never have been seen to start, here or on another of its hosts.
            is_amiss = state == "running" or (state == "suspended" and job.name in self._died and job.spans == 1)
        if not is_amiss or "processes" not in self.world.coverage.reach:
            return ""
        return f"is shown as {state}, but {'its process is still there' if job.processes else 'has no process'}"

    def _watching(self, event: events.Watching) -> None:
        coverage = self.world.coverage
        on_hosts: events.Aspect = "processes" if "processes" in coverage.reach else "witnesses"
        until = coverage.watched_until("jobs", "witnesses", on_hosts)
        for name, (what, since) in self._mismatches.items():
            if until - since.latest > self._allowed_s:
                self.report(
                    self._breach(self.world.job(name), until), what, [since, coverage.moment(event, until)], (on_hosts,)
                )

    def _breach(self, job: Job, until: float) -> Breach:
        since = self._mismatches[job.name][1].latest
        hosts = {it.host for it in job.processes.values() if job.spans == 1} or self.world.attempts.hosts_of(job)
        kind: Kind = "false-success" if job.state == "succeeded" and not job.has_exited_well else "mismatch"
        breach = Breach(kind, f"job {job.name}", since, until, [job.name], hosts, limits=self.limits)
        breach.detail = f"{job.state}, {'with' if job.processes else 'without'} a process"
        if _has_lost_its_success(job) and job.last_start and job.last_exit:
            breach.parts, breach.parts_needed = [self.result_thrown_away(job.last_start, job.last_exit, since)], 1
        return breach


def _has_lost_its_success(job: Job) -> bool:
    """Tells whether the job's newest attempt exited with status 0, and the job is shown as waiting or as failed."""
    if job.processes or job.state not in _UNSUCCESSFUL:
        return False
    start, end = job.last_start, job.last_exit
    return bool(start and end and end.exit_code == 0 and end.attempt == start.attempt and job.spans == 1)
