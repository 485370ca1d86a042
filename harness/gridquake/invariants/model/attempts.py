"""The attempts of jobs: where each runs, and how each ends."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from gridquake.history import events
from gridquake.invariants.dispatch import Subscriptions, While
from gridquake.invariants.model.commands import Commands
from gridquake.invariants.model.coverage import Coverage
from gridquake.invariants.model.jobs import Job, Jobs, Process
from gridquake.invariants.model.orders import Order
from gridquake.invariants.model.services import Services


class Kill(NamedTuple):
    """A process that is gone, and whose witness recorded no exit."""

    job: Job
    start: events.Witnessed
    gone: events.ProcessSeen
    # All the hosts that the attempt may have been on.
    hosts: Collection[str]
    # The drains and shutdowns that bound its host at that time.
    orders: list[Order]


class Attempts:
    def __init__(self, jobs: Jobs, commands: Commands, services: Services, coverage: Coverage, wait_s: float) -> None:
        """A kill is certain only after `wait_s`, because the exit record or the scheduler's reason may come late."""
        self._jobs = jobs
        self._commands = commands
        self._services = services
        self._coverage = coverage
        self.wait_s = wait_s
        # The number of processes that have ended in any way.
        self.ended = 0
        self.possible_kills: dict[str, Kill] = {}
        # The kills that became certain with the event that is being handled.
        self.new_kills: list[Kill] = []
        # For each host: when a job last started there, and the attempts that were not seen to launch.
        self.launched_at: dict[str, float] = {}
        self.failed_launches: dict[str, list[events.AttemptEnded]] = defaultdict(list)
        self.last_gone_at: dict[str, float] = {}

    def subscriptions(self) -> list[Subscriptions]:
        by_the_scheduler: Subscriptions = {events.AttemptStarted: self._sent, events.AttemptEnded: self._stated_end}
        return [
            {"start": self._started, "fork": self._forked, "exit": self._exited, events.ProcessSeen: self._seen},
            {events.Watching: While(self.new_kills, lambda _: self.new_kills.clear()), **by_the_scheduler},
            {events.Watching: While(self.possible_kills, self._watching)},
        ]

    def hosts_of(self, job: Job) -> Collection[str]:
        """Returns the hosts that the job is on, or may be sent to."""
        services = self._services
        if job.spans > 1:
            return job.spanned if job.is_whole and job.processes else services.agents
        hosts = {process.host for process in job.processes.values()}
        if job.host in services.agents:
            return {*hosts, job.host}
        if hosts and job.state != "queued":
            return hosts
        if job.submission and job.submission.host:
            return {*hosts, job.submission.host}
        return services.submit_hosts if "local" in job.traits else services.agents

    def hosts_under(self, event: events.AttemptEnded) -> Collection[str]:
        """Returns the hosts that the attempt may have been on."""
        return event.hosts or (self._services.agents if self._jobs[event.job].spans > 1 else (event.host,))

    def _sent(self, event: events.AttemptStarted) -> None:
        self._jobs[event.job].attempts += 1

    def _stated_end(self, event: events.AttemptEnded) -> None:
        job, outcome = self._jobs[event.job], event.outcome
        # A hold or a cancel may have come first, and hidden that the attempt failed to launch on one of its hosts.
        has_launched = job.is_whole if job.spans > 1 else job.starts > 0
        may_have_failed = outcome == "launch-failed" or (outcome == "interrupted" and not has_launched)
        if outcome == "preempted" or (job.spans > 1 and (outcome != "interrupted" or may_have_failed)):
            job.stated_ends += (event,)
        if may_have_failed:
            for host in self.hosts_under(event):
                self.failed_launches[host].append(event)

    def _started(self, event: events.Witnessed) -> None:
        job = self._jobs.placed[event.job] = self._jobs[event.job]
        if job.last_start:
            job.earlier_starts, job.earlier_exit = (*job.earlier_starts, job.last_start)[-job.spans :], job.last_exit
        job.starts, job.last_start, job.last_exit = job.starts + 1, event, None
        job.processes[event.attempt] = Process(event.host, event)
        self.launched_at[event.host] = event.latest
        if job.spans > 1:
            job.spanned |= {event.host}
            job.is_whole = len({it.host for it in job.processes.values() if not it.is_child}) >= job.spans

    def _forked(self, event: events.Witnessed) -> None:
        job = self._jobs.placed[event.job] = self._jobs[event.job]
        job.processes[event.attempt] = Process(event.host, event, is_child=True)

    def _exited(self, event: events.Witnessed) -> None:
        job = self._jobs[event.job]
        if event.exit_code == 0:
            job.has_exited_well = True
        if process := job.processes.get(event.attempt):
            process.exited, job.last_exit = True, event
            self.ended += 1
            if job.spans > 1:
                job.part_exits += (event,)
            if job.unlisted:
                job.infer_state()
        else:
            self.possible_kills.pop(event.attempt, None)

    def _seen(self, event: events.ProcessSeen) -> None:
        job = self._jobs[event.job]
        if not (process := job.processes.get(event.attempt)):
            return
        if event.state != "gone":
            process.state = event.state
            return
        if not (process.exited or process.is_child):
            self.ended += 1
            hosts = (event.host,) if job.spans == 1 else job.spanned if job.is_whole else self._services.agents
            orders = self._commands.binding_on(event.host)
            self.possible_kills[event.attempt] = Kill(job, process.start, event, hosts, orders)
        del job.processes[event.attempt]
        self.last_gone_at[event.host] = event.latest

    def _watching(self, event: events.Watching) -> None:
        certain_until = self._coverage.watched_until("witnesses", "jobs") - self.wait_s
        for kill in self.possible_kills.values():
            if kill.gone.latest >= certain_until:
                break
            self.new_kills.append(kill)
        for kill in self.new_kills:
            del self.possible_kills[kill.gone.attempt]
