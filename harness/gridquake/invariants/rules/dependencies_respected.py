"""The rule asks only that an awaited job has ended. Schedulers differ on whether that job must have succeeded."""

from collections.abc import Iterator
from math import inf

from gridquake.history import events
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.jobs import Job
from gridquake.invariants.rules.rule import Rule


class DependenciesRespected(Rule):
    name = "dependencies-respected"
    promise = "No job starts before the jobs that it depends on have ended."
    needs = (("commands", "jobs", "witnesses"),)
    trigger = "the start of a job that depends on others"

    def begin(self) -> None:
        # For each job: the acknowledged commands that gave it more jobs to wait for.
        self._added: dict[str, list[tuple[events.DependCommand, events.Answer]]] = {}
        # A start is judged only once the records have caught up with it, because news of an end may come late.
        self._starts: list[events.Witnessed] = []
        # Until then: the earliest time at which each job that ran only once can have exited.
        self._exited_at: dict[str, float] = {}

    def subscriptions(self) -> Subscriptions:
        return {
            events.Answer: self._answered,
            "start": self._started,
            "exit": While(self._starts, self._exited),
            events.Watching: While(self._starts, self._watching),
        }

    def pending(self, now: float) -> Iterator[Breach]:
        return map(_early, self._starts)

    def _answered(self, event: events.Answer) -> None:
        command = self.world.commands.current
        # A job that was free to start may have been on its way already.
        if type(command) is not events.DependCommand or event.reply != "acknowledged":
            return
        if self.world.jobs.must_wait(self.world.job(command.job)):
            self._added.setdefault(command.job, []).append((command, event))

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
            job = self.world.job((start := self._starts.pop(0)).job)
            assert job.submission
            self.triggered += 1
            added = [(it, ack) for it, ack in self._added.get(job.name, ()) if ack.latest < start.earliest]
            for order, ack in ((job.submission, job.ack), *added):
                assert isinstance(order, events.Submission | events.DependCommand)
                if early := [name for name in order.after if self._outlasted(self.world.job(name), start)]:
                    (breach := _early(start)).remembered = [ack or order]
                    self.report(breach, f"started before job {early[0]} had ended", [order, start])
        since = self._starts[0].latest if self._starts else inf
        self._exited_at = {name: at for name, at in self._exited_at.items() if at > since}

    def _outlasted(self, job: Job, start: events.Witnessed) -> bool:
        """The job may have ended while the scheduler was silent. A job that was given up may have run on unwanted."""
        has_ended_later = job.starts == 1 and self._exited_at.get(job.name, 0) > start.latest
        is_wanted = job.state in ("running", "succeeded") and not job.was_told_to("cancel")
        return (has_ended_later and is_wanted) or job.is_unfinished


def _early(start: events.Witnessed) -> Breach:
    return Breach("early-start", f"job {start.job}", start.latest, start.latest, [start.job])
