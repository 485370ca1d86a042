"""A process that is gone, and whose witness recorded no exit, was killed. Something must account for that."""

from collections.abc import Iterator
from itertools import takewhile
from math import inf

from gridquake.history import events
from gridquake.history.promises import show_amount
from gridquake.invariants.base import Invariant, Subscriptions, While
from gridquake.invariants.world import Job, World


class NoNeedlessKill(Invariant):
    name = "no-needless-kill"
    promise = "A running job is ended only for a cause."
    needs = (("commands", "faults", "jobs", "witnesses", "processes"),)
    limits = ("effect_time",)
    needs_sole_use = True
    trigger = "a job with no options that runs to its end, or is ended"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._starts: dict[str, events.Witnessed] = {}
        # Judged a while later: the scheduler may yet give its reason.
        self._kills: dict[str, events.ProcessSeen] = {}
        # When each job last ended for a stated reason, and each host was last out of service, or had a crash.
        self._explained_at: dict[str, float] = {}
        self._closed_until: dict[str, float] = {}
        self._crashed_at: dict[str, float] = {}
        self._added_at: dict[str, float] = {}

    def subscriptions(self) -> Subscriptions:
        subscriptions: Subscriptions = {
            "start": self._started,
            "exit": self._exited,
            events.ProcessSeen: self._process_seen,
            events.AttemptEnded: self._attempt_ended,
            events.HostCommand: self._host_command,
            events.DaemonExited: self._daemon_exited,
            events.Watching: While(self._kills, self._watching),
        }
        return {} if self.world.from_logs else subscriptions

    def deadlines(self) -> Iterator[float]:
        return map(self._deadline, self._kills.values())

    def _deadline(self, gone: events.ProcessSeen) -> float:
        return gone.latest + self.world.limits["effect_time"]

    def _started(self, event: events.Witnessed) -> None:
        self._starts[event.attempt] = event

    def _exited(self, event: events.Witnessed) -> None:
        if self._starts.pop(event.attempt, None):
            self._kills.pop(event.attempt, None)
            self.triggered += self._is_judged(event.job)

    def _process_seen(self, event: events.ProcessSeen) -> None:
        if event.state == "gone" and event.attempt in self._starts:
            self.triggered += self._is_judged(event.job)
            if self._has_a_cause(self._starts[event.attempt], event):
                del self._starts[event.attempt]
            else:
                self._kills[event.attempt] = event

    def _attempt_ended(self, event: events.AttemptEnded) -> None:
        fell_elsewhere = self.world.job(event.job).spans > 1 and event.outcome != "interrupted"
        if event.outcome == "preempted" or fell_elsewhere:
            self._explained_at[event.job] = event.latest

    def _host_command(self, event: events.HostCommand) -> None:
        # A kill on a drained host is a matter for `drain-by-address`.
        if event.verb in events.UNDONE_BY:
            self._closed_until[event.host] = inf
        elif event.verb in events.UNDONE_BY.values() and event.host in self._closed_until:
            self._closed_until[event.host] = event.latest
            if event.verb == "add":
                self._added_at[event.host] = event.latest

    def _daemon_exited(self, event: events.DaemonExited) -> None:
        # What a crash brings down with it is a matter for `no-daemon-crash`.
        if not self.world.explains_exit(event):
            self._crashed_at[event.host] = event.latest

    def _watching(self, event: events.Watching) -> None:
        seen_until = self.world.coverage.watched_until("witnesses")
        for gone in [gone for gone in self._kills.values() if self._deadline(gone) < seen_until]:
            del self._kills[gone.attempt]
            if not self._has_a_cause(start := self._starts.pop(gone.attempt), gone):
                self._accuse(start, gone)

    def _is_judged(self, name: str) -> bool:
        """Backfill may be evicted at any time, and native options may set a time limit."""
        job = self.world.job(name)
        has_policy = not job.submission or job.submission.has_options or "fetched-work" in job.traits
        return not (has_policy or self.world.meddled)

    def _has_a_cause(self, start: events.Witnessed, gone: events.ProcessSeen) -> bool:
        world, job = self.world, self.world.job(start.job)
        if not self._is_judged(job.name) or job.commanded & {"cancel", "hold"} or world.may_be_forgotten(start):
            return True
        hosts = world.hosts_under(job, start.host)
        causes_at = [
            self._explained_at.get(job.name, -inf),
            *(self._closed_until.get(host, -inf) for host in hosts),
            *(self._evicted_until(job, host) for host in hosts),
            *(at for host, at in self._crashed_at.items() if host in hosts or host not in world.agents),
        ]
        if max(causes_at) >= start.earliest or (job.spans > 1 and job.exit_code is not None):
            return True
        faults, outage_s = self._outage(start, gone)
        struck = any(not fault.nature.is_between_hosts and not hosts.isdisjoint(fault.hosts) for fault in faults)
        return struck or (bool(faults) and outage_s >= self._outage_time())

    def _evicted_until(self, job: Job, host: str) -> float:
        """An attempt that was on its way when its host was removed may start after the host is back."""
        added_at = self._added_at.get(host, -inf)
        was_there = job.submission and job.submission.earliest <= added_at
        return self.world.deadline("start_time", added_at, job.rests_on(host)) if was_there else -inf

    def _outage(self, start: events.Witnessed, gone: events.ProcessSeen) -> tuple[list[events.FaultOrdered], float]:
        """The faults that the attempt lived through, and the time from the first one's start to the last one's end."""
        world = self.world
        host, recovery_s = world.job(start.job).rests_on(start.host), world.limits["recovery_time"]
        recent = takewhile(lambda its: start.earliest <= its.healed_at + recovery_s, world.latest_healed())
        felt = [its for its in recent if world.concerns(its.fault, host) and its.fault.earliest <= gone.latest]
        felt.sort(key=lambda its: (its.fault.latest, its.fault.fault))
        ended_at = min(gone.latest, max((its.healed_at for its in felt), default=0))
        return [its.fault for its in felt], ended_at - felt[0].fault.earliest if felt else 0

    def _outage_time(self) -> float:
        promised = self.world.limits["outage_time"]
        return promised if promised < inf else 0

    def _accuse(self, start: events.Witnessed, gone: events.ProcessSeen) -> None:
        faults, outage_s = self._outage(start, gone)
        message = f"was killed on {gone.host}, and nobody told it to end"
        if faults:
            lengths = [show_amount(length_s, "seconds") for length_s in (outage_s, self._outage_time())]
            message += f"; faults elsewhere had lasted {lengths[0]}, and outage_time is {lengths[1]}"
        # To a scheduler, a stall of the test machine is an outage too.
        margin_s = self._outage_time() - outage_s or self.world.limits["effect_time"]
        needs: tuple[events.Aspect, ...] = ("commands", "faults", "witnesses")
        self.suspect(f"job {start.job}", message, [start, *faults[-1:], gone], needs, margin_s)
