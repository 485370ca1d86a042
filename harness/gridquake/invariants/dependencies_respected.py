"""Only that the awaited job has ended is judged. Schedulers differ on whether it must have succeeded."""

from collections.abc import Iterator
from math import inf

from gridquake.history import events
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.world import Job, World


class DependenciesRespected(Invariant):
    name = "dependencies-respected"
    promise = "No job starts before what it depends on has ended."
    needs = (("commands", "jobs", "witnesses"),)
    trigger = "the start of a job that depends on others"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        # For each job: the acknowledged commands that gave it more to wait for.
        self._added: dict[str, list[tuple[events.DependCommand, events.Answer]]] = {}
        # A start is judged only once the records have caught up with it: news of an end may come late.
        self._starts: list[events.Witnessed] = []
        # Meanwhile: the earliest that each job which ran only once can have exited.
        self._exited_at: dict[str, float] = {}

    def subscriptions(self) -> Subscriptions:
        return {
            events.Answer: self._answered,
            "start": self._started,
            "exit": While(self._starts, self._exited),
            events.Watching: While(self._starts, self._watching),
        }

    def deadlines(self) -> Iterator[float]:
        return (start.latest for start in self._starts)

    def _answered(self, event: events.Answer) -> None:
        command = self.world.answered
        if type(command) is not events.DependCommand or event.reply != "acknowledged":
            return
        # One that was free to start may have been on its way already.
        if self._must_wait(self.world.job(command.job)):
            self._added.setdefault(command.job, []).append((command, event))

    def _must_wait(self, job: Job) -> bool:
        if not job.submission:
            return False
        is_held = job.state == "held" and job.commanded & {"hold", "release"} == {"hold"}
        awaited = map(self.world.job, job.submission.after)
        return (is_held and not (job.starts or job.attempts)) or any(map(self._is_unfinished, awaited))

    def _started(self, event: events.Witnessed) -> None:
        submission = self.world.job(event.job).submission
        if submission and (submission.after or event.job in self._added):
            self._starts.append(event)

    def _exited(self, event: events.Witnessed) -> None:
        if self.world.job(event.job).starts == 1:
            self._exited_at[event.job] = event.earliest

    def _watching(self, event: events.Watching) -> None:
        seen_until = self.world.coverage.watched_until("jobs", "witnesses")
        while self._starts and self._starts[0].latest < seen_until:
            start = self._starts.pop(0)
            submission = self.world.job(start.job).submission
            assert submission
            self.triggered += 1
            added = [command for command, ack in self._added.get(start.job, ()) if ack.latest < start.earliest]
            orders: list[events.Submission | events.DependCommand] = [submission, *added]
            for order in orders:
                if early := [name for name in order.after if self._outlasted(self.world.job(name), start)]:
                    self.suspect(f"job {start.job}", f"started before job {early[0]} had ended", [order, start], ())
        since = self._starts[0].latest if self._starts else inf
        self._exited_at = {name: at for name, at in self._exited_at.items() if at > since}

    def _outlasted(self, job: Job, start: events.Witnessed) -> bool:
        """It may have ended while the scheduler was silent. One that was given up may have run on unwanted."""
        has_ended_later = job.starts == 1 and self._exited_at.get(job.name, 0) > start.latest
        is_wanted = job.state in ("running", "succeeded") and not job.cancel_sent
        return (has_ended_later and is_wanted) or self._is_unfinished(job)

    @staticmethod
    def _is_unfinished(job: Job) -> bool:
        if job.exit_code is not None or job.cancel_sent:
            return False
        # One with no process that is shown as running may just be being cleared away.
        return job.state in ("queued", "held") or (job.state in ("running", "suspended") and bool(job.processes))
