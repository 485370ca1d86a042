"""A scheduler may drop a job that has ended, so each breach must show that the job had not ended."""

from collections import defaultdict
from collections.abc import Iterator

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.history.recent import REMEMBERED
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.rules.rule import Rule


class NoLostJob(Rule):
    name = "no-lost-job"
    promise = "An acknowledged job is never forgotten, and its id is never given to another job."
    needs = (("commands", "jobs"),)
    limits = ("durable_time",)
    trigger = "an acknowledged job that is looked for"
    judges_logs = True

    def begin(self) -> None:
        self._owners: dict[str, str] = {}
        self._found: set[str] = set()
        self._missing: dict[str, events.JobUnlisted] = {}
        self._ran_unlisted: set[str] = set()
        # For logs, by the source and then the job. Each source may be another cluster's.
        self._accepted: dict[str, dict[str, events.JobAccepted]] = defaultdict(dict)
        self._restarted_at: dict[str, float] = {}
        # For each source: the first and the latest job. Ids grow, so these two stand for all the forgotten jobs.
        self._first: dict[str, events.JobAccepted] = {}
        self._latest: dict[str, events.JobAccepted] = {}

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

    def pending(self, now: float) -> Iterator[Breach]:
        return (self._absence(it, now) for name, it in self._missing.items() if not self._may_be_dropped(name))

    def times_triggered(self) -> int:
        return self.triggered + len(self._found)

    def forget(self, jobs: set[str]) -> None:
        self.triggered += len(self._found & jobs)
        self._found -= jobs
        for accepted in self._accepted.values():
            for name in accepted.keys() & jobs:
                del accepted[name]

    def _accepted_in_a_log(self, event: events.JobAccepted) -> None:
        self.triggered += 1
        source, restarted_at = event.source, self._restarted_at.get(event.source, 0)
        before = self._accepted[source].setdefault(self.world.job(event.job).name, event)
        latest, self._latest[source] = self._latest.get(source), event
        if not latest:
            self._first[source] = event
        # With no restart between the two, one line was logged twice, or the ids have wrapped around.
        elif before.earliest < restarted_at and before is not event:
            self._accepted[source][event.job] = event
            self._given_again(before, event)
        elif latest.earliest < restarted_at and _is_between(self._first[source].job, event.job, latest.job):
            self._given_again(latest, event)

    def _given_again(self, before: events.JobAccepted, event: events.JobAccepted) -> None:
        breach = Breach("id-given-again", f"job {event.job}", before.earliest, event.latest, [event.job])
        self.report(breach, "had its id given again to another job", [before, event], weight=1)

    def _answered(self, event: events.Answer) -> None:
        submission = self.world.commands.current
        if type(submission) is not events.Submission or event.reply != "acknowledged":
            return
        for name in submission.jobs:
            if self.world.job(name).state:
                self._found.add(name)
        for name, job_id in zip(submission.jobs, event.ids, strict=False):
            if (owner := self._owners.setdefault(job_id, name)) != name:
                self._owners[job_id] = name
                breach = Breach("id-given-again", f"job {owner}", event.earliest, event.latest, [owner, name])
                self._report(breach, f"had its id, {job_id}, given again to job {name}", [submission, event])

    def _seen(self, event: events.JobSeen) -> None:
        if self.world.job(event.job).ack:
            self._found.add(event.job)
        if self._missing or self._ran_unlisted:
            self._missing.pop(event.job, None)
            self._ran_unlisted.discard(event.job)

    def _unlisted(self, event: events.JobUnlisted) -> None:
        if event.for_good and (accepted := self._accepted[event.source].get(event.job)):
            breach = Breach("unlisted", f"job {event.job}", accepted.earliest, event.latest, [event.job])
            self.report(breach, "was acknowledged, and was gone after a restart", [accepted, event])
        job = self.world.job(event.job)
        # A job that leaves no record may have run and been cleared away between two looks.
        if job.ack and job.unlisted and job.submission and job.submission.witnessed:
            self._missing[event.job] = event

    def _witnessed(self, event: events.Witnessed) -> None:
        # A scheduler may drop a cancelled job before its process has ended.
        if not (unlisted := self._missing.get(event.job)) or self.world.job(event.job).was_told_to("cancel"):
            return
        if event.earliest > unlisted.latest:
            self._ran_unlisted.add(event.job)
        if self.is_late(unlisted.latest, event.earliest, "effect_time"):
            self._report(self._absence(unlisted, event.earliest), "is running, but is not listed", [unlisted, event])

    def _watching(self, event: events.Watching) -> None:
        for name, unlisted in list(self._missing.items()) if "endings" in event.sees else ():
            if self._may_be_dropped(name):
                del self._missing[name]
            elif self.is_late(unlisted.latest, event.earliest, "effect_time"):
                what = (
                    f"had not ended, but went unlisted for {show_amount(event.earliest - unlisted.latest, 'seconds')}"
                )
                self._report(self._absence(unlisted, event.earliest), what, [unlisted, event], ("witnesses",))

    def _may_be_dropped(self, name: str) -> bool:
        """If ended jobs stay listed, then a job that went missing while it ran is lost, even if it ends later."""
        job = self.world.job(name)
        outlived_it = name in self._ran_unlisted and "endings" in self.world.coverage.reach
        return job.state in events.FINISHED and (job.was_told_to("cancel") or not outlived_it)

    def _absence(self, unlisted: events.JobUnlisted, until: float) -> Breach:
        """A master that has just restarted may answer before it has read all its state, so there is a clock."""
        name, hosts = unlisted.job, self.world.attempts.hosts_of(self.world.job(unlisted.job))
        return Breach("unlisted", f"job {name}", unlisted.latest, until, [name], hosts, limits=("effect_time",))

    def _report(
        self, breach: Breach, message: str, evidence: list[events.Event], needs: tuple[events.Aspect, ...] = ()
    ) -> None:
        job = self.world.job(breach.jobs[0])
        assert job.submission and job.ack
        breach.remembered = [job.ack]
        self.report(breach, message, [job.submission, job.ack, *evidence], needs)


def _is_between(*ids: str) -> bool:
    """Tells whether the second id is among the ids from the first to the third, and is too old to be remembered."""
    if not all(it.isdecimal() and len(it) < 20 for it in ids):
        return False
    first, given, latest = map(int, ids)
    return first <= given <= latest - REMEMBERED // 2
