"""Records the situations that a run reached. A run that reaches a new situation is a good start for later runs."""

from gridquake.history import events
from gridquake.invariants.judge import Judge


class Situations:
    def __init__(self) -> None:
        self.seen: set[str] = set()
        self._states: dict[str, str] = {}

    def listen(self, judge: Judge) -> None:
        self._world = judge.world
        judge.subscribe(
            {
                events.JobSeen: self._job_seen,
                events.Answer: self._answered,
                events.AttemptEnded: lambda event: self._note("ending", event.outcome, self._faults()),
                events.FaultOrdered: self._fault_ordered,
            }
        )

    def _note(self, kind: str, *details: object) -> None:
        self.seen.add(" ".join(map(str, (kind, *details))))

    def _faults(self) -> list[str]:
        return sorted({self._fault(fault) for fault in self._world.faults.values()})

    def _fault(self, fault: events.FaultOrdered) -> str:
        return f"{fault.primitive}@{self._world.roles[fault.hosts[0]][0]}"

    def _job_seen(self, event: events.JobSeen) -> None:
        before, self._states[event.job] = self._states.get(event.job), event.state
        self._note("transition", before, event.state, self._world.job(event.job).traits, self._faults()[:1])

    def _answered(self, event: events.Answer) -> None:
        command = self._world.commands.current
        if isinstance(command, events.JobCommand) and command.jobs:
            job = self._world.job(command.jobs[0])
            self._note("command", command.verb, command.by, job.state, job.process_state, job.traits, event.reply)
        elif isinstance(command, events.HostCommand):
            busy = any(job.host == command.host for job in self._world.jobs.values())
            self._note("command", command.verb, command.by, busy, event.reply, self._faults()[:1])

    def _fault_ordered(self, event: events.FaultOrdered) -> None:
        for state in set(self._states.values()):
            self._note("fault", self._fault(event), state)
