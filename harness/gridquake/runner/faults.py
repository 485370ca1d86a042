"""The steps that break the cluster and heal it. A fault counts only once it is seen to take effect."""

from itertools import count
from typing import NamedTuple

from gridquake.history.events import FaultChecked, FaultHealed, FaultOrdered
from gridquake.runner.errors import Abandoned
from gridquake.runner.journal import Journal
from gridquake.runner.observers import Observers
from gridquake.runner.plan import Plan
from gridquake.runtimes.protocol import Fault, Runtime
from gridquake.scenario import steps

_SUPERVISOR_S = 3


class _Active(NamedTuple):
    label: str
    fault: Fault
    # Each as a host and a daemon.
    killed: list[tuple[str, str]]


class Faults:
    def __init__(self, plan: Plan, journal: Journal, observers: Observers, runtime: Runtime) -> None:
        self._plan = plan
        self._journal = journal
        self._observers = observers
        self._runtime = runtime
        self._numbers = count(1)
        self._active: list[_Active] = []

    async def inject(self, step: steps.Inject) -> None:
        fault, journal = self._plan.fault(step, next(self._numbers), self._host_of(step)), self._journal
        killed = [
            (host, daemon)
            for host, daemon in journal.world.daemons_up
            if fault.primitive == "kill" and host in fault.hosts and fault.daemon in (None, daemon)
        ]
        peers = fault.peers if step.peers else []
        journal.record(FaultOrdered(fault.id, step.name, fault.primitive, fault.hosts, peers, fault.daemon))
        took_effect = await self._runtime.inject(fault)
        self._active.append(_Active(step.as_ or step.name, fault, killed))
        journal.record(FaultChecked(fault.id, took_effect))
        if not took_effect:
            raise Abandoned(f"the fault {step.name} was not seen to take effect")

    async def heal(self, step: steps.Heal) -> None:
        for active in [active for active in reversed(self._active) if step.fault in ("all", active.label)]:
            self._active.remove(active)
            await self._runtime.heal(active.fault)
            if active.killed:
                await self._await_restart(active.killed)
            self._journal.record(FaultHealed(active.fault.id))

    def _host_of(self, step: steps.Inject) -> str | None:
        if not step.host_of:
            return None
        job = self._journal.world.job(self._plan.members(step, "host_of", [step.host_of])[0].name)
        if not job.processes:
            raise Abandoned(f"job {job.name} is on no host; wait for it to be running first")
        return next(reversed(job.processes.values())).host

    async def _await_restart(self, killed: list[tuple[str, str]]) -> None:
        up, recovery_s = self._journal.world.daemons_up, self._journal.limit("recovery_time")
        if not await self._journal.until(lambda: all(daemon in up for daemon in killed), _SUPERVISOR_S):
            # A daemon with no supervisor has taken its host down with it.
            for host in dict.fromkeys(host for host, daemon in killed if (host, daemon) not in up):
                await self._runtime.revive(host)
        if not await self._journal.until(lambda: all(daemon in up for daemon in killed), recovery_s):
            host, daemon = next(daemon for daemon in killed if daemon not in up)
            raise Abandoned(f"the {daemon} daemon on {host} did not come back after it was killed")
        # A new process is not yet a listening one, and the next step may be a command.
        await self._observers.catch_up()
