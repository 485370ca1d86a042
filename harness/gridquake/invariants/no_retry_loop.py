"""Failures are counted, not timed: the founding loop's attempts took over a minute each."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.history.recent import forget_oldest
from gridquake.invariants.base import Invariant, Subscriptions
from gridquake.invariants.world import World

Start = events.AttemptStarted | events.Witnessed
Failure = events.AttemptEnded | events.Witnessed


@dataclass(slots=True)
class _Streak:
    first: Failure
    last: Failure
    failures: int = 1
    # The start since the last failure, if there is one.
    retried: Start | None = None


class NoRetryLoop(Invariant):
    name = "no-retry-loop"
    promise = "Failed attempts in a row are capped or backed off, per job and per host."
    needs = (("attempts", "commands"), ("witnesses", "commands"))
    limits = ("retry_cap",)
    trigger = "a failed attempt, and what came of it"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        # The scheduler and the witnesses describe the same attempts, so each source is counted apart.
        self._jobs: dict[str, dict[str, _Streak]] = {}
        self._hosts: dict[str, dict[str, _Streak]] = {}
        self._attempts = 0
        self._restarted_at = -inf
        # When each host last had an attempt end otherwise. The order of what one look shows is not known.
        self._launched_at: dict[str, float] = {}
        self._released_at: dict[str, float] = {}
        self._starts_explained: dict[str, int] = {}

    def subscriptions(self) -> Subscriptions:
        return {
            events.AttemptStarted: self._started,
            events.AttemptEnded: self._attempt_ended,
            "start": self._launched,
            "exit": self._exited,
            events.JobCommand: self._job_command,
            events.Answer: self._answered,
            events.HostCommand: self._host_command,
            events.DaemonStarted: self._daemon_started,
        }

    def deadlines(self) -> Iterator[float]:
        for job, streaks in self._jobs.items():
            if f"job {job}" not in self.suspicions and not self._concluded(job):
                for streak in streaks.values():
                    # Once a retry is under way, wait no longer for it to fail than for it to start.
                    since, limit = (streak.retried, "start_time") if streak.retried else (streak.last, "retry_backoff")
                    yield since.latest + self.world.limits[limit]

    def times_triggered(self) -> int:
        return self._attempts if self.world.from_logs else self.triggered + sum(map(self._concluded, self._jobs))

    def forget_old(self) -> None:
        forget_oldest(self._jobs)

    def forget(self, jobs: set[str]) -> None:
        for job in self._jobs.keys() & jobs:
            del self._jobs[job]
            self.triggered += 1

    def _concluded(self, job: str) -> bool:
        """Whether the scheduler has given up on a failing job, or has paused for as long as it must."""
        if self.world.job(job).state in (*events.FINISHED, "held"):
            return True
        coverage = self.world.coverage
        watched_until = max(coverage.watched_until("attempts"), coverage.watched_until("witnesses"))
        return all(
            not streak.retried and watched_until - streak.last.latest >= self.world.limits["retry_backoff"]
            for streak in self._jobs[job].values()
        )

    def _launched(self, event: events.Witnessed) -> None:
        self._hosts.pop(event.host, None)
        if event.job in self._jobs:
            self._started(event)

    def _exited(self, event: events.Witnessed) -> None:
        if event.exit_code != 0 or event.job in self._jobs:
            self._ended(event, failed=event.exit_code != 0)

    def _attempt_ended(self, event: events.AttemptEnded) -> None:
        outcome = self._explain_requeue(event) if event.outcome == "requeued" else event.outcome
        if outcome in ("interrupted", "preempted"):
            # It was being ended anyway, so the failure that its witness told of is not held against the job.
            if outcome == event.outcome and self.world.job(event.job).exit_code:
                for streak in self._jobs.get(event.job, {}).values():
                    streak.failures -= isinstance(streak.last, events.Witnessed)
            return
        self._attempts += 1
        if outcome != "succeeded" or event.job in self._jobs:
            self._ended(event, failed=outcome != "succeeded")
        # Many bad jobs on one good host are not the host's fault, so only failures to launch count.
        if outcome != "launch-failed" and not self.world.from_logs:
            for host in self.world.hosts_under(self.world.job(event.job), event.host):
                self._launched_at[host] = event.latest
                self._hosts.pop(host, None)
        if outcome == "launch-failed" and self._counts_against_its_host(event):
            _extend(self._hosts.setdefault(event.host, {}), event)
        else:
            self._hosts.pop(event.host, None)

    def _counts_against_its_host(self, event: events.AttemptEnded) -> bool:
        is_its_own = self.world.from_logs or self.world.job(event.job).rests_on(event.host) is not None
        return is_its_own and event.earliest >= max(self._restarted_at, self._launched_at.get(event.host, -inf))

    def _explain_requeue(self, event: events.AttemptEnded) -> events.Outcome:
        """An attempt that no witness knows of, and that nothing disturbed, never launched."""
        job = self.world.job(event.job)
        explained = self._starts_explained.get(job.name, 0)
        if job.starts > explained:
            # Its own witness says whether it failed.
            self._starts_explained[job.name] = explained + 1
            return "interrupted"
        undisturbed = self.world.calm_at(None) < event.earliest and not job.cancel_sent
        return "launch-failed" if undisturbed and job.submission and job.submission.witnessed else "interrupted"

    def _ended(self, event: Failure, *, failed: bool) -> None:
        if failed and event.earliest < self._released_at.get(event.job, -inf):
            return
        if failed:
            # Put last, so that a job that goes on failing is never among the oldest.
            self._jobs[event.job] = streaks = self._jobs.pop(event.job, {})
            _extend(streaks, event)
        elif self._jobs.pop(event.job, None):
            self.triggered += 1

    def _started(self, event: Start) -> None:
        if event.job in self._jobs and (streak := self._jobs[event.job].get(event.source)):
            streak.retried = event
            self._check(f"job {event.job}", streak, event, "retry_cap", "failed attempts")
        streak = self._hosts[event.host].get(event.source) if event.host in self._hosts else None
        # With several slots, a job may have been on its way before the last failure was known.
        if streak and event.earliest > streak.last.latest:
            self._check(f"host {event.host}", streak, event, "host_failure_cap", "failures to launch")

    def _check(self, subject: str, streak: _Streak, start: Start, cap: str, what: str) -> None:
        limits = self.world.limits
        longest_pause = start.latest - streak.last.earliest
        # An attempt that spans hosts has a witness on each.
        witnesses = self.world.job(start.job).spans if isinstance(start, events.Witnessed) else 1
        if (failures := streak.failures // witnesses) > limits[cap] and 0 <= longest_pause < limits["retry_backoff"]:
            message = (
                f"was tried again within {show_amount(longest_pause, 'seconds')}, after {failures} {what} "
                f"in a row; {cap} is {limits[cap]:g}, and retry_backoff is "
                f"{show_amount(limits['retry_backoff'], 'seconds')}"
            )
            self.suspect(
                subject, message, [streak.first, streak.last, start], needs=("commands",), weight=streak.failures
            )

    def _job_command(self, event: events.JobCommand) -> None:
        # A person who releases a job has asked for a fresh round of attempts.
        if event.verb == "release":
            for job in event.jobs:
                self.triggered += self._jobs.pop(job, None) is not None

    def _answered(self, event: events.Answer) -> None:
        # News of a failure from before a release, or a host's fresh start, may come after it.
        command = self.world.answered
        if type(command) is events.JobCommand and command.verb == "release" and not self.world.from_logs:
            self._job_command(command)
            self._released_at.update(dict.fromkeys(command.jobs, event.latest))
        elif type(command) is events.HostCommand and not self.world.from_logs:
            self._host_command(command)
            if command.verb == "reconfigure":
                self._restarted_at = event.latest
            elif command.verb in events.UNDONE_BY.values():
                self._launched_at[command.host] = event.latest

    def _host_command(self, event: events.HostCommand) -> None:
        if event.verb in events.UNDONE_BY.values():
            self._hosts.pop(event.host, None)
        elif event.verb == "reconfigure":
            self._hosts.clear()

    def _daemon_started(self, event: events.DaemonStarted) -> None:
        # Which hosts are resting need not be saved.
        if not self.world.from_logs and event.host not in self.world.agents and event.earliest > 0:
            self._restarted_at = event.latest
            self._hosts.clear()


def _extend(streaks: dict[str, _Streak], failure: Failure) -> None:
    if streak := streaks.get(failure.source):
        streak.last, streak.failures, streak.retried = failure, streak.failures + 1, None
    else:
        streaks[failure.source] = _Streak(failure, failure)
