"""The rule counts failures and does not time them, because each attempt of a real loop may take minutes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import Breach, Kind
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.rules.rule import Rule

Start = events.AttemptStarted | events.Witnessed
Failure = events.AttemptEnded | events.Witnessed


@dataclass(slots=True)
class _Streak:
    first: Failure
    last: Failure
    # At least as many of the latest failures as a breach needs.
    recent: list[Failure]
    failures: int = 1
    # The start since the last failure, if there is one.
    retried: Start | None = None


class NoRetryLoop(Rule):
    name = "no-retry-loop"
    promise = "After several failed attempts in a row, of one job or on one host, the scheduler stops or backs off."
    needs = (("attempts", "commands"), ("witnesses", "commands"))
    limits = ("retry_cap",)
    trigger = "a failed attempt, and what came of it"
    judges_logs = True

    def begin(self) -> None:
        # The scheduler and the witnesses describe the same attempts, so each source has its own streak.
        self._jobs: dict[str, dict[str, _Streak]] = {}
        self._hosts: dict[str, dict[str, _Streak]] = {}
        self._attempts = 0
        # When each host last had an attempt end in another way. The order of what one look shows is not known.
        self._worked_at: dict[str, float] = {}
        self._starts_explained: dict[str, int] = {}

    def subscriptions(self) -> Subscriptions:
        return {
            events.AttemptStarted: self._started,
            events.AttemptEnded: self._attempt_ended,
            "start": self._launched,
            "exit": self._exited,
        }

    def pending(self, now: float) -> Iterator[Breach]:
        for job, streaks in self._jobs.items():
            for streak in () if self._concluded(job) else streaks.values():
                # Once a retry is under way, the run waits no longer for it to fail than for it to start.
                since, limit = (streak.retried, "start_time") if streak.retried else (streak.last, "retry_backoff")
                yield Breach("job-retried", f"job {job}", since.latest, now, limits=(limit,))

    def times_triggered(self) -> int:
        return self._attempts if self.world.from_logs else self.triggered + sum(map(self._concluded, self._jobs))

    def forget(self, jobs: set[str]) -> None:
        for job in self._jobs.keys() & jobs:
            del self._jobs[job]
            self.triggered += 1

    def _concluded(self, name: str) -> bool:
        """Tells whether the scheduler has given up on a failing job, or has paused for as long as it must."""
        job, coverage = self.world.job(name), self.world.coverage
        streaks = self._jobs[name].values()
        released_at = max((order.ended_at for order in job.orders if order.verb == "release"), default=-inf)
        if job.state in (*events.FINISHED, "held") or all(it.last.earliest < released_at for it in streaks):
            return True
        quiet_since = max(coverage.watched_until("attempts"), coverage.watched_until("witnesses"))
        quiet_since -= self.world.limits["retry_backoff"]
        return all(not it.retried and it.last.latest <= quiet_since for it in streaks)

    def _launched(self, event: events.Witnessed) -> None:
        self._hosts.pop(event.host, None)
        if event.job in self._jobs:
            self._started(event)

    def _exited(self, event: events.Witnessed) -> None:
        if event.exit_code != 0 or event.job in self._jobs:
            self._ended(event, failed=event.exit_code != 0)

    def _attempt_ended(self, event: events.AttemptEnded) -> None:
        world, outcome = self.world, self._explain_requeue(event) if event.outcome == "requeued" else event.outcome
        if outcome in ("interrupted", "preempted"):
            # The attempt was being ended anyway, so the failure that its witness told of is not held against the job.
            for streak in self._jobs.get(event.job, {}).values() if outcome == event.outcome else ():
                if isinstance(streak.last, events.Witnessed) and world.job(event.job).exit_code and streak.recent:
                    streak.failures, streak.recent = streak.failures - 1, streak.recent[:-1]
            return
        self._attempts += 1
        if outcome != "succeeded" or event.job in self._jobs:
            self._ended(event, failed=outcome != "succeeded")
        # Many bad jobs on one good host are not the host's fault, so only failures to launch count against a host.
        if outcome != "launch-failed" and not world.from_logs:
            for host in world.attempts.hosts_under(event):
                self._hosts.pop(host, None)
                self._worked_at[host] = event.latest
        elif outcome == "launch-failed" and self._is_the_hosts_fault(event):
            self._extend(self._hosts.setdefault(event.host, {}), event, self.world.limits["host_failure_cap"] + 1)
        elif self._hosts:
            self._hosts.pop(event.host, None)

    def _is_the_hosts_fault(self, event: events.AttemptEnded) -> bool:
        return self.world.job(event.job).spans == 1 and event.earliest >= self._worked_at.get(event.host, -inf)

    def _explain_requeue(self, event: events.AttemptEnded) -> events.Outcome:
        """An attempt that no witness knows of has failed to launch. Otherwise its witness says whether it failed."""
        job = self.world.job(event.job)
        if job.starts > (explained := self._starts_explained.get(job.name, 0)):
            self._starts_explained[job.name] = explained + 1
            return "interrupted"
        return "launch-failed" if job.submission and job.submission.witnessed else "interrupted"

    def _ended(self, event: Failure, *, failed: bool) -> None:
        if failed:
            if self.world.from_logs:
                self.world.jobs.keep_in_mind(event.job)
            needed = (self.world.limits["retry_cap"] + 1) * self.world.job(event.job).spans
            self._extend(self._jobs.setdefault(event.job, {}), event, needed)
        elif self._jobs.pop(event.job, None):
            self.triggered += 1

    @staticmethod
    def _extend(streaks: dict[str, _Streak], failure: Failure, needed: float) -> None:
        if not (streak := streaks.get(failure.source)):
            streaks[failure.source] = _Streak(failure, failure, [failure])
            return
        streak.last, streak.failures, streak.retried = failure, streak.failures + 1, None
        streak.recent.append(failure)
        if len(streak.recent) > 2 * needed or needed == inf:
            del streak.recent[0]

    def _started(self, event: Start) -> None:
        if event.job in self._jobs and (streak := self._jobs[event.job].get(event.source)):
            streak.retried = event
            self._check("job-retried", streak, event)
        streak = self._hosts[event.host].get(event.source) if event.host in self._hosts else None
        # With several slots, a job may have been on its way before the last failure was known.
        if streak and event.earliest > streak.last.latest:
            self._check("host-retried", streak, event)

    def _check(self, kind: Kind, streak: _Streak, start: Start) -> None:
        limits, of_a_job = self.world.limits, kind == "job-retried"
        cap, what = ("retry_cap", "failed attempts") if of_a_job else ("host_failure_cap", "failures to launch")
        # An attempt that spans hosts has a witness on each host.
        witnesses = self.world.job(start.job).spans if isinstance(start, events.Witnessed) else 1
        failures, pause_s = streak.failures // witnesses, start.latest - streak.last.earliest
        if failures <= limits[cap] or not 0 <= pause_s < limits["retry_backoff"]:
            return
        # An excuse among the fewest failures that break the cap means that the count has begun afresh.
        fewest = streak.recent[-int(limits[cap] + 1) * witnesses :]
        subject, hosts = (
            (f"job {start.job}", _usual_hosts(streak.recent)) if of_a_job else (f"host {start.host}", [start.host])
        )
        breach = Breach(kind, subject, fewest[0].earliest, start.latest, [start.job] * of_a_job, hosts)
        requeues = [it for it in fewest if isinstance(it, events.AttemptEnded) and it.outcome == "requeued"]
        breach.parts = [self._requeue(it) for it in requeues]
        breach.parts_needed = len(requeues)
        message = (
            f"was tried again within {show_amount(pause_s, 'seconds')}, after {failures} {what} in a row; "
            f"{cap} is {limits[cap]:g}, and retry_backoff is {show_amount(limits['retry_backoff'], 'seconds')}"
        )
        breach.judged_by = cap, "retry_backoff"
        self.report(breach, message, [streak.first, streak.last, start], ("commands",), streak.failures)

    def _requeue(self, event: events.AttemptEnded) -> Breach:
        hosts = [event.host] if event.host in self.world.roles else self.world.services.agents
        return Breach("unexplained-requeue", "", event.earliest, event.latest, [event.job], hosts)


def _usual_hosts(failures: list[Failure]) -> list[str]:
    """Returns the hosts that each had at least a third of the failures."""
    return [host for host, count in Counter(it.host for it in failures).items() if host and 3 * count >= len(failures)]
