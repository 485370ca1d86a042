"""The scheduler's word against its jobs'. A drain is held here only to its own account of starts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import inf

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.effects import OVERTAKEN_BY, applies_to, in_effect
from gridquake.invariants.world import Job, World

# A witness that runs beats several times in this long.
SILENCE_S = 5.0
_OF_JOBS = frozenset({"jobs", "witnesses", "processes"})
# The commands that close a host to new jobs.
_LIFTED_BY = {"drain": ("undrain", "start", "add"), "remove": ("add",)}


@dataclass(slots=True)
class _Duty:
    """What one command owes one job."""

    command: events.JobCommand
    job: Job
    host: str | None
    processes: tuple[str, ...]
    # Starts and attempts so far, to notice one that came and went between two looks.
    activity: int
    ack: events.Answer | None = None
    kept: bool = False


class HonestAck(Invariant):
    name = "honest-ack"
    promise = "An acknowledged command takes effect, and stays in effect across restarts."
    needs = (("commands", "faults", "jobs", "witnesses"), ("commands", "faults", "attempts"))
    limits = ("effect_time",)
    trigger = "an acknowledged suspend, continue, hold, release or cancel that is seen to take effect"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._duties: dict[str, dict[events.JobVerb, _Duty]] = {}
        # For each host that is closed: the command, and its acknowledgement.
        self._closed: dict[str, tuple[events.HostCommand, events.Answer]] = {}
        # Of the jobs with duties.
        self._last_beats: dict[str, float] = {}
        # The jobs with a duty that the mere passing of time could break. There may be thousands with none.
        self._unsettled: dict[str, None] = {}

    def subscriptions(self) -> Subscriptions:
        return {
            events.JobCommand: self._sent,
            events.HostCommand: self._host_command,
            events.Answer: self._answered,
            events.AttemptStarted: While(self._closed, self._started),
            "start": While(self._closed, self._ran),
            events.Witnessed: While(self._duties, self._witnessed),
            events.JobSeen: While(self._duties, self._job_changed),
            events.JobUnlisted: While(self._duties, self._job_changed),
            events.ProcessSeen: While(self._duties, self._job_changed),
            events.Watching: While(self._unsettled, self._watching),
        }

    def forget(self, jobs: set[str]) -> None:
        for name in (self._duties.keys() & jobs) - self._unsettled.keys():
            del self._duties[name]
            self._last_beats.pop(name, None)

    def deadlines(self) -> Iterator[float]:
        for duty, ack in self._acknowledged(self._duties):
            # A fault since the acknowledgement may have undone the effect.
            if not duty.kept or self.world.calm_at(duty.host) > ack.latest:
                yield self.world.deadline("effect_time", ack.latest, duty.host)

    def _acknowledged(self, jobs: Iterable[str]) -> Iterator[tuple[_Duty, events.Answer]]:
        return ((duty, duty.ack) for name in jobs for duty in self._duties[name].values() if duty.ack)

    def _sent(self, event: events.JobCommand) -> None:
        # A log does not show all that a job does, so it cannot show that a command did nothing.
        for job in () if self.world.from_logs else map(self.world.job, event.jobs):
            # Whatever the reply will be: even a refused command may have done something.
            duties = self._duties.get(job.name, {})
            duties = {verb: duty for verb, duty in duties.items() if event.verb not in OVERTAKEN_BY[verb]}
            contested = self.world.may_yet_happen(OVERTAKEN_BY[event.verb], job.name)
            if applies_to(event.verb, job) and not contested:
                # A job that is not running may yet be sent to any host.
                host = job.rests_on(job.host) if job.processes else None
                duty = _Duty(event, job, host, tuple(job.processes), job.starts + job.attempts)
                if event.verb not in duties or not duties[event.verb].ack:
                    duties[event.verb] = duty
            self._duties[job.name], self._unsettled[job.name] = duties, None

    def _host_command(self, event: events.HostCommand) -> None:
        if event.host in self._closed and event.verb in _LIFTED_BY[self._closed[event.host][0].verb]:
            del self._closed[event.host]

    def _started(self, event: events.AttemptStarted | events.Witnessed, on_its_way_s: float = 0) -> None:
        if event.host not in self._closed:
            return
        command, ack = self._closed[event.host]
        deadline = self.world.deadline("effect_time", ack.latest, event.host) + on_its_way_s
        if (overrun_s := event.earliest - deadline) > 0 and not self.world.may_be_forgotten(ack):
            later = show_amount(event.earliest - ack.latest, "seconds")
            message = f"had its {command.verb} acknowledged, but {later} later was given job {event.job}"
            self.suspect(f"host {event.host}", message, [command, ack, event], ("commands", "faults"), overrun_s)

    def _answered(self, event: events.Answer) -> None:
        command = self.world.answered
        if type(command) is events.HostCommand and command.verb in _LIFTED_BY and event.reply == "acknowledged":
            self.triggered += self.world.from_logs
            if not self.world.may_yet_happen(_LIFTED_BY[command.verb], command.host):
                self._closed.setdefault(command.host, (command, event))
        if type(command) is not events.JobCommand or event.reply != "acknowledged":
            return
        for name in command.jobs:
            duty = self._duties.get(name, {}).get(command.verb)
            if duty and duty.command is command:
                duty.ack = event
                self._review(name)

    def _job_changed(self, event: events.JobSeen | events.JobUnlisted | events.ProcessSeen) -> None:
        if event.job in self._duties:
            self._review(event.job)

    def _review(self, name: str) -> None:
        if not (duties := self._duties.get(name)):
            return
        self._unsettled[name] = None
        for verb, duty in list(duties.items()):
            job = duty.job
            moved_on = verb == "release" and job.starts + job.attempts > duty.activity
            if duty.ack and not duty.kept and (self._in_effect(duty, duty.ack) or moved_on):
                duty.kept = True
                self.triggered += 1
            process_ended = verb in ("suspend", "continue") and job.processes.keys().isdisjoint(duty.processes)
            # A released job may be held again for a reason of the scheduler's own.
            if process_ended or (verb == "release" and duty.kept) or (verb == "hold" and job.state in events.FINISHED):
                del duties[verb]

    def _in_effect(self, duty: _Duty, ack: events.Answer) -> bool:
        verb, job, world = duty.command.verb, duty.job, self.world
        if not job.processes or verb in ("hold", "release") or "processes" in world.coverage.reach:
            return in_effect(verb, job)
        # With no watcher, a process is known only by its beats.
        beats = self._last_beats.get(job.name, -inf)
        if verb == "continue":
            return beats > ack.latest + SILENCE_S
        return world.coverage.watched_until("witnesses") - max(beats, ack.latest) > SILENCE_S

    def _ran(self, event: events.Witnessed) -> None:
        is_removed = event.host in self._closed and self._closed[event.host][0].verb == "remove"
        if is_removed and not self.world.job(event.job).may_start_unseen:
            self._started(event, self.world.limits["start_time"])

    def _witnessed(self, event: events.Witnessed) -> None:
        if not (duties := self._duties.get(event.job)):
            return
        self._last_beats[event.job] = event.latest
        if event.did != "beat":
            self._unsettled[event.job] = None
        for verb, duty in duties.items():
            if verb == "cancel" or (verb == "suspend" and event.attempt in duty.processes):
                self._check(duty, event, "its witness shows it running")
            elif verb == "hold" and event.did == "start":
                self._check(duty, event, "it started")

    def _watching(self, event: events.Watching) -> None:
        if _OF_JOBS.isdisjoint(event.sees):
            return
        for name in list(self._unsettled):
            self._review(name)
            if all(not it.ack or (it.kept and in_effect(verb, it.job)) for verb, it in self._duties[name].items()):
                del self._unsettled[name]
        for duty, _ in self._acknowledged(self._unsettled):
            verb, job = duty.command.verb, duty.job
            outstays = job.process_state == "stopped" if verb == "continue" else verb == "cancel" and job.processes
            if "processes" in event.sees and outstays:
                self._check(duty, event, f"its process is still there, {job.process_state}", "processes")
            # A hold on a running job may only bar its next attempt; a cancelled process has its own check.
            telling = job.state == "queued" or (verb != "hold" and job.state not in events.FINISHED)
            if "jobs" in event.sees and verb in ("hold", "release", "cancel") and telling and not in_effect(verb, job):
                self._check(duty, event, f"the scheduler shows it as {job.state}", "jobs")

    def _check(self, duty: _Duty, event: events.Event, what: str, *also_needs: events.Aspect) -> None:
        if not duty.ack:
            return
        overrun_s = event.earliest - self.world.deadline("effect_time", duty.ack.latest, duty.host)
        if overrun_s > 0 and not self.world.may_be_forgotten(duty.ack):
            message = (
                f"had its {duty.command.verb} acknowledged, but "
                f"{show_amount(event.earliest - duty.ack.latest, 'seconds')} later {what}; "
                f"effect_time is {show_amount(self.world.limits['effect_time'], 'seconds')}"
            )
            evidence = [duty.command, duty.ack, event]
            self.suspect(f"job {duty.job.name}", message, evidence, ("commands", "faults", *also_needs), overrun_s)
