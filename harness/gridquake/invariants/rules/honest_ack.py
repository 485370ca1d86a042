"""The rule compares the scheduler's acknowledgements with what its jobs and hosts then do."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from math import inf

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.breach import Breach, Kind
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.jobs import Job
from gridquake.invariants.model.orders import Order
from gridquake.invariants.rules.effects import applies_to, in_effect, is_at_rest
from gridquake.invariants.rules.rule import Rule

# The witness of a running job beats several times in this long.
SILENCE_S = 5.0
_AFTER_A_START = ("running", "succeeded", "failed")
_OF_JOBS = frozenset({"jobs", "witnesses", "processes"})


@dataclass(slots=True)
class _Duty:
    """What one command owes one job. The job's hosts, processes and tries are those of when the command was sent."""

    order: Order
    verb: events.JobVerb
    job: Job
    hosts: Collection[str]
    processes: tuple[str, ...]
    tries: int
    kept: bool = False
    reruns: int = 0
    # The look that showed the command in effect, at a time when no attempt of the job can have been on its way.
    settled: events.Watching | None = None


class HonestAck(Rule):
    name = "honest-ack"
    promise = "An acknowledged command takes effect, and stays in effect across restarts."
    needs = (("commands", "faults", "jobs", "witnesses"), ("commands", "faults", "attempts"))
    limits = ("effect_time",)
    trigger = "an acknowledged suspend, continue, hold, release or cancel that is seen to take effect"
    judges_logs = True

    def begin(self) -> None:
        self._duties: dict[str, list[_Duty]] = {}
        self._last_beats: dict[str, float] = {}
        # The jobs with a duty that the mere passing of time could break. There may be thousands with none.
        self._unsettled: dict[str, None] = {}

    def subscriptions(self) -> Subscriptions:
        on_closed_hosts = While(self.world.commands.closing, self._started)
        # A log does not show all that a job does, so it cannot show that a command on a job did nothing.
        if self.world.from_logs:
            return {events.AttemptStarted: on_closed_hosts, events.HostCommand: self._closed_in_a_log}
        return {
            events.JobCommand: self._sent,
            events.Answer: While(self._duties, self._answered),
            **dict.fromkeys((events.AttemptStarted, "start"), on_closed_hosts),
            events.Witnessed: While(self._duties, self._witnessed),
            **dict.fromkeys(
                (events.JobSeen, events.JobUnlisted, events.ProcessSeen), While(self._duties, self._changed)
            ),
            events.Watching: While(self._unsettled, self._watching),
        }

    def forget(self, jobs: set[str]) -> None:
        for name in (self._duties.keys() & jobs) - self._unsettled.keys():
            del self._duties[name]
            self._last_beats.pop(name, None)

    def pending(self, now: float) -> Iterator[Breach]:
        for duty in (duty for name in self._duties for duty in self._binding(name)):
            breach = self._breach("command-ignored", duty, now)
            # A duty that was kept needs more watching only if something has since disturbed the job.
            breach.since = -inf if duty.kept else breach.since
            yield breach

    def _binding(self, name: str) -> list[_Duty]:
        return [duty for duty in self._duties[name] if duty.order.binds(duty.job.orders)]

    def _closed_in_a_log(self, event: events.HostCommand) -> None:
        self.triggered += event.verb in ("drain", "remove")

    def _started(self, event: events.AttemptStarted | events.Witnessed) -> None:
        """What the witnesses say of a drained host is for `drain-by-address` to judge."""
        is_witnessed = isinstance(event, events.Witnessed)
        for order in self.world.commands.binding_on(event.host):
            if order.answer and (order.verb == "remove" or (order.verb == "drain" and not is_witnessed)):
                kind: Kind = "late-start-on-closed-host" if is_witnessed else "job-for-closed-host"
                breach = Breach(kind, f"host {event.host}", order.ended_at, event.earliest, [event.job], [event.host])
                breach.limits = ("effect_time", "start_time") if is_witnessed else ("effect_time",)
                breach.remembered, breach.is_one_event = [order.answer], True
                self._report(order, breach, f"was given job {event.job}", event)

    def _sent(self, event: events.JobCommand) -> None:
        order = self.world.commands.current_order
        assert order
        for job in map(self.world.job, event.jobs):
            if applies_to(event.verb, job):
                hosts = () if self.world.jobs.must_wait(job) else self.world.attempts.hosts_of(job)
                duty = _Duty(order, event.verb, job, hosts, (*job.processes,), job.tries)
                self._duties.setdefault(job.name, []).append(duty)

    def _answered(self, _: events.Answer) -> None:
        command = self.world.commands.current
        for name in command.jobs if type(command) is events.JobCommand else ():
            if name in self._duties:
                self._unsettle(name)

    def _changed(self, event: events.JobSeen | events.JobUnlisted | events.ProcessSeen) -> None:
        if event.job in self._duties:
            if type(event) is events.JobSeen and event.state == "held":
                self._held_again(event)
            self._unsettle(event.job)

    def _held_again(self, event: events.JobSeen) -> None:
        """A scheduler may hold a released job again for a reason of its own, but a restart is no such reason."""
        for duty in self._binding(event.job):
            is_waiting = duty.verb == "release" and duty.kept and duty.job.tries == duty.tries
            if is_waiting and self.world.daemons.was_a_vital_one_away(event.earliest, event.latest):
                self._undone(duty, event, "it was held again, after a restart")

    def _unsettle(self, name: str) -> None:
        self._unsettled[name] = None
        self._review(name)

    def _review(self, name: str) -> list[_Duty]:
        """Notes the duties that are kept, and drops those that are over. Returns the duties that bind now."""
        lasting, binding = [], []
        for duty in self._duties[name]:
            job, binds = duty.job, duty.order.binds(duty.job.orders)
            if (
                binds
                and not duty.kept
                and (self._in_effect(duty) or (duty.verb == "release" and job.tries > duty.tries))
            ):
                duty.kept = True
                self.triggered += 1
            if (duty.settled or _lasts(duty)) and (binds or duty.order.may_come_to_bind(job.orders)):
                lasting.append(duty)
                binding += [duty] * binds
        self._duties[name] = lasting
        return binding

    def _in_effect(self, duty: _Duty) -> bool:
        verb, job, coverage, acknowledged_at = duty.verb, duty.job, self.world.coverage, duty.order.ended_at
        if not job.processes or verb in ("hold", "release") or "processes" in coverage.reach:
            return in_effect(verb, job)
        # With no watcher, a process is known only by its beats.
        beat_at = self._last_beats.get(job.name, -inf)
        if verb == "continue":
            return beat_at > acknowledged_at + SILENCE_S
        return coverage.watched_until("witnesses") - max(beat_at, acknowledged_at) > SILENCE_S

    def _witnessed(self, event: events.Witnessed) -> None:
        if event.job not in self._duties:
            return
        self._last_beats[event.job] = event.latest
        if event.did != "beat":
            self._unsettled[event.job] = None
        for duty in self._binding(event.job):
            if duty.verb == "cancel" or (duty.verb == "suspend" and event.attempt in duty.processes):
                self._check(duty, event, "its witness shows it running")
            elif duty.verb == "hold" and event.did == "start":
                self._check(duty, event, "it started")
            elif duty.verb == "suspend":
                duty.reruns += event.did == "start"
                if self._is_rerun(duty) or duty.job.state == "suspended":
                    self._check(duty, event, "a new attempt of it is running", kind="rerun-while-suspended")

    def _watching(self, event: events.Watching) -> None:
        if _OF_JOBS.isdisjoint(event.sees):
            return
        for name in list(self._unsettled):
            binding = self._review(name)
            if "jobs" in event.sees:
                for duty in binding:
                    self._check_that_it_lasts(duty, event)
            owed = [it for it in binding if not (it.kept and in_effect(it.verb, it.job))]
            if not owed and "jobs" in event.sees:
                del self._unsettled[name]
                if not self._duties[name]:
                    del self._duties[name]
            for duty in owed:
                verb, job = duty.verb, duty.job
                outstays = job.process_state == "stopped" if verb == "continue" else verb == "cancel" and job.processes
                if "processes" in event.sees and outstays:
                    self._check(duty, event, f"its process is still there, {job.process_state}", ("processes",))
                # A hold on a running job may only bar its next attempt. A cancelled process has its own check.
                is_telling = job.state == "queued" or (verb != "hold" and job.state not in events.FINISHED)
                if (
                    "jobs" in event.sees
                    and verb in ("hold", "release", "cancel")
                    and is_telling
                    and not in_effect(verb, job)
                ):
                    self._check(duty, event, f"the scheduler shows it as {job.state}", ("jobs",))

    def _check_that_it_lasts(self, duty: _Duty, look: events.Watching) -> None:
        """If a job was at rest and is then shown to run, the command was undone. No delay can explain that."""
        job, start = duty.job, duty.job.last_start
        if not duty.settled:
            duty.settled = look if duty.kept and is_at_rest(duty.verb, job) else None
            return
        is_shown = job.state in _AFTER_A_START and not job.unlisted and (duty.verb != "suspend" or self._is_rerun(duty))
        if is_shown and start and start.earliest > duty.settled.latest:
            self._undone(duty, start, f"it started, and was shown as {job.state}")

    def _undone(self, duty: _Duty, event: events.Event, what: str) -> None:
        breach, duty.settled = self._breach("command-undone", duty, event.latest), None
        breach.limits = None
        self._report(duty.order, breach, what, event)

    def _is_rerun(self, duty: _Duty) -> bool:
        job = duty.job
        is_released = any(it.verb == "release" and it.answered > duty.order.sent for it in job.orders)
        return duty.kept and duty.reruns > self.world.limits["suspended_reruns"] * job.spans and not is_released

    def _check(
        self,
        duty: _Duty,
        event: events.Event,
        what: str,
        needs: tuple[events.Aspect, ...] = (),
        kind: Kind = "command-ignored",
    ) -> None:
        if self.is_late(duty.order.ended_at, event.earliest, "effect_time"):
            breach = self._breach(kind, duty, event.earliest)
            breach.is_one_event = isinstance(event, events.Witnessed) and event.did == "start"
            self._report(duty.order, breach, what, event, needs)

    def _breach(self, kind: Kind, duty: _Duty, until: float) -> Breach:
        job, order, agents = duty.job, duty.order, self.world.services.agents
        now_on = (
            self.world.attempts.hosts_of(job) if job.processes or job.host or (job.tries and not duty.hosts) else ()
        )
        hosts = agents if duty.hosts is agents or now_on is agents else {*duty.hosts, *now_on}
        assert order.answer
        breach = Breach(kind, f"job {job.name}", order.ended_at, until, [job.name], hosts, limits=("effect_time",))
        breach.remembered = [order.answer]
        return breach

    def _report(
        self, order: Order, breach: Breach, what: str, event: events.Event, needs: tuple[events.Aspect, ...] = ()
    ) -> None:
        assert order.answer
        breach.detail = order.verb
        later = show_amount(breach.until - breach.since, "seconds")
        message = f"had its {order.verb} acknowledged, but {later} later {what}"
        self.report(breach, message, [order.command, order.answer, event], needs)


def _lasts(duty: _Duty) -> bool:
    match duty.verb:
        case "continue":
            return not duty.job.processes.keys().isdisjoint(duty.processes)
        case "release":
            return not duty.kept or (duty.job.state == "queued" and duty.job.tries == duty.tries)
        case "hold" | "suspend":
            return duty.job.state not in events.FINISHED or (duty.verb == "suspend" and bool(duty.job.processes))
        case "cancel":
            return True
