"""Small hand-written histories."""

from gridquake.history import events as e
from gridquake.history.jsonl import Header
from gridquake.history.promises import Promise
from gridquake.verdicts.builder import VerdictBuilder

ROLES = {"master": ["master"], "a1": ["agent"], "a2": ["agent"], "standby": ["backup"], "db": ["database"]}
LIMITS = {
    "reply_time": 2,
    "effect_time": 5,
    "start_time": 5,
    "recovery_time": 10,
    "idle_claim_time": 5,
    "retry_cap": 2,
    "host_failure_cap": 2,
    "retry_backoff": 10,
    "memory_growth": 1000,
    "memory_per_job": 10,
    "descriptor_growth": 5,
    "thread_growth": 5,
}
SOURCES = {
    "runner": ("commands", "faults"),
    "scheduler": ("jobs", "attempts", "claims"),
    "endings": ("endings",),
    "witness": ("witnesses",),
    "watcher": ("processes", "daemons", "resources"),
    "probe": ("replies",),
    "slots": ("slots",),
}


class Story:
    def __init__(self, **limits):
        self.events = []
        self.limits = LIMITS | limits
        self.header = {}
        self._commands = self._faults = 0
        for host, daemon in (("master", "master"), ("a1", "agent"), ("a2", "agent")):
            self.at(0, e.DaemonStarted(daemon, host))

    def with_slots(self, slots):
        return self.at(0, e.SlotsSeen("a1", slots)).at(0, e.SlotsSeen("a2", slots))

    def at(self, time, event, earliest=None):
        event.source = "witness" if isinstance(event, e.Witnessed) else "other"
        event.latest, event.earliest = time, time if earliest is None else earliest
        self.events.append(event)
        return self

    def command(self, time, kind, *arguments, reply="acknowledged", **keywords):
        self._commands += 1
        self.at(time, kind(self._commands, *arguments, **keywords))
        return self.at(time, e.Answer(self._commands, reply))

    def submit(self, time, job, user="alice", **keywords):
        return self.command(time, e.Submission, [job], user, **keywords).at(time, e.JobSeen(job, "queued"))

    def start(self, time, job, host="a1"):
        return self.at(time, e.JobSeen(job, "running", host)).at(time, e.Witnessed(job, job, host, "start"))

    def running(self, job, host="a1", **keywords):
        return self.submit(0.1, job, **keywords).start(0.2, job, host)

    def beat(self, time, job, earliest=None):
        return self.at(time, e.Witnessed(job, job, "a1", "beat"), earliest)

    def process(self, time, job, state):
        return self.at(time, e.ProcessSeen(job, job, "a1", state))

    def succeed(self, time, job):
        self.at(time, e.Witnessed(job, job, "a1", "exit", 0)).process(time, job, "gone")
        return self.at(time, e.JobSeen(job, "succeeded"))

    def control(self, time, verb, job, by="job", reply="acknowledged"):
        return self.command(time, e.JobCommand, verb, by, job, [job], reply=reply)

    def order(self, time, verb, host="a1", by="address", reply="acknowledged"):
        return self.command(time, e.HostCommand, verb, by, host, reply=reply)

    def fault(self, start, end, hosts, primitive="drop", **keywords):
        number = self._faults = self._faults + 1
        self.at(start, e.FaultOrdered(number, "fault", primitive, hosts, **keywords))
        return self.at(start, e.FaultChecked(number, True)).at(end, e.FaultHealed(number))

    def restart(self, time, host, daemon="agent", down_s=0.1):
        return self.at(time, e.DaemonExited(daemon, host)).at(time + down_s, e.DaemonStarted(daemon, host))

    def with_header(self, **fields):
        self.header |= fields
        return self

    def stall(self, start, end, is_whole=True):
        return self.at(end, e.MachineStalled(is_whole=is_whole), earliest=start)

    def result(self, until=60, blind=(), tests=(), ended=True, load=None):
        """Every source that is not blind vouches twice a second."""
        ticks = [
            e.Watching(sees, 0, source=source, earliest=tick / 2, latest=tick / 2)
            for tick in range(int(until * 2) + 1)
            for source, sees in SOURCES.items()
            if source not in blind
        ]
        promises = {name: Promise(value, "the test") for name, value in self.limits.items()}
        verdicts = VerdictBuilder(
            Header(name="story", tests=list(tests), roles=ROLES, promises=promises, load=load, **self.header)
        )
        for event in sorted([*self.events, *ticks], key=lambda event: event.latest):
            verdicts.judge.observe(event)
        if ended:
            verdicts.judge.observe(e.Ended("completed"))
        return verdicts.result()

    def status(self, invariant, **keywords):
        return next(finding.status for finding in self.result(**keywords).invariants if finding.invariant == invariant)
