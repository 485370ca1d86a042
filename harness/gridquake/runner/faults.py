"""The steps that break the cluster and heal it. A fault counts only once it is seen to take effect."""

import asyncio
from dataclasses import dataclass, field
from itertools import count

from gridquake.history.events import DaemonStarted, FaultChecked, FaultHealed, FaultOrdered
from gridquake.runner.errors import Abandoned
from gridquake.runner.fault_plan import FaultPlan
from gridquake.runner.journal import Journal
from gridquake.runner.observers import Observers
from gridquake.runner.plan import Plan
from gridquake.runtimes.protocol import CannotMake, Fault, Runtime
from gridquake.scenario import steps

_SUPERVISOR_S = 3
# How long an effect may take to show, and how often it is looked for.
CONFIRM_S, _CONFIRM_EVERY_S = 8, 0.1


@dataclass(eq=False)
class _Active:
    label: str
    fault: Fault
    ordered: FaultOrdered
    # The daemons that it may bring down, as they were when it last struck.
    victims: list[DaemonStarted] = field(default_factory=list)
    in_force: bool = False
    ending: asyncio.Event = field(default_factory=asyncio.Event)
    repeating: asyncio.Task[None] | None = None


class Faults:
    def __init__(self, plan: Plan, journal: Journal, observers: Observers, runtime: Runtime) -> None:
        self._plan = plan
        self._journal = journal
        self._world = journal.world
        self._observers = observers
        self._runtime = runtime
        self._numbers = count(1)
        self._active: list[_Active] = []

    async def inject(self, step: steps.Inject) -> None:
        planned = FaultPlan(self._plan, step, self._host_of(step))
        if objections := list(planned.objections()):
            self._plan.lacking += objections
            raise Abandoned(objections[0])
        parts = []
        for how in planned.parts:
            fault = planned.fault(how, next(self._numbers))
            peers = fault.peers if step.peers and how.nature.is_between_hosts else []
            ordered = FaultOrdered(fault.id, step.name, fault.primitive, fault.hosts, peers, fault.daemon)
            self._journal.record(ordered)
            parts.append(active := _Active(step.as_ or step.name, fault, ordered))
            await self._begin(active)
        if lasts := step.for_ or planned.named.lasts:
            await self._journal.let_pass(lasts)
            await self._heal([active for active in self._active if active in parts])

    async def heal(self, step: steps.Heal) -> None:
        await self._heal([active for active in self._active if step.fault in ("all", active.label)])

    def order_own(self, name: str, hosts: list[str]) -> int:
        """For a fault that a test makes, checks and undoes itself."""
        self._journal.record(ordered := FaultOrdered(next(self._numbers), name, "script", hosts))
        return ordered.fault

    async def _begin(self, active: _Active) -> None:
        await self._strike(active)
        self._journal.record(FaultChecked(active.fault.id, True))
        if active.fault.how.every:
            # That it comes back is part of its effect.
            await self._come_again(active)
            active.repeating = asyncio.create_task(self._repeat(active))

    async def _strike(self, active: _Active) -> None:
        fault, up = active.fault, self._world.daemons_up
        nature = fault.how.nature
        lethal = nature.kills or nature.starves
        active.victims = [it for it in up.values() if lethal and active.ordered.strikes(it.host, it.daemon)]
        if active not in self._active:
            self._active.append(active)
        try:
            await self._runtime.inject(fault)
        except CannotMake as error:
            self._plan.lacking.append(str(error))
        else:
            active.in_force = True
        if not (active.in_force and await self._is_confirmed(active)):
            self._journal.record(FaultChecked(fault.id, False))
            unseen = f"the fault {active.ordered.name} was not seen to take effect"
            raise Abandoned(unseen if active.in_force else self._plan.lacking[-1])

    async def _is_confirmed(self, active: _Active) -> bool:
        fault, journal, up = active.fault, self._journal, self._world.daemons_up
        if fault.how.nature.kills:
            missed = fault.how.nature.strikes == "daemons" and {it.host for it in active.victims} != set(fault.hosts)
            # A daemon may take its time over SIGTERM.
            within_s = max(CONFIRM_S, journal.limit("effect_time"))
            if missed or not await journal.until(
                lambda: not any(up.get((it.host, it.daemon)) is it for it in active.victims), within_s
            ):
                return False
        give_up_at = journal.recorder.now() + CONFIRM_S
        while not await self._runtime.confirm(fault):
            if journal.recorder.now() > give_up_at:
                return False
            await asyncio.sleep(_CONFIRM_EVERY_S)
        return True

    async def _repeat(self, active: _Active) -> None:
        while not active.ending.is_set():
            await self._come_again(active)

    async def _come_again(self, active: _Active) -> None:
        assert active.fault.how.every
        every_s, ending = self._journal.seconds(active.fault.how.every), active.ending.is_set
        # A kill is over as soon as it is made.
        if active.fault.how.nature.strikes != "daemons" or not active.fault.how.nature.kills:
            await self._journal.until(ending, every_s)
        await self._lift([active])
        if not await self._journal.until(ending, every_s):
            await self._strike(active)

    async def _heal(self, healing: list[_Active]) -> None:
        for active in healing:
            self._active.remove(active)
            active.ending.set()
        repeats = await asyncio.gather(*(it.repeating for it in healing if it.repeating), return_exceptions=True)
        await self._lift(healing[::-1])
        if any(active.victims for active in healing):
            # A new process is not yet a listening one, and the next step may be a command.
            await self._observers.catch_up()
        for active in healing:
            self._journal.record(FaultHealed(active.fault.id))
        for failure in filter(None, repeats):
            raise failure

    async def _lift(self, lifting: list[_Active]) -> None:
        for active in lifting:
            if active.in_force:
                active.in_force = False
                await self._runtime.heal(active.fault)
        up = self._world.daemons_up

        def still_down() -> list[DaemonStarted]:
            return [it for active in lifting for it in active.victims if (it.host, it.daemon) not in up]

        if not await self._journal.until(lambda: not still_down(), _SUPERVISOR_S):
            # A daemon with no supervisor has taken its host down with it.
            for host in dict.fromkeys(it.host for it in still_down()):
                await self._runtime.revive(host)
        if not await self._journal.until(lambda: not still_down(), self._journal.limit("recovery_time")):
            raise Abandoned(f"the {still_down()[0].daemon} daemon on {still_down()[0].host} did not come back")

    def _host_of(self, step: steps.Inject) -> str | None:
        if not step.host_of:
            return None
        job = self._world.job(self._plan.members(step, "host_of", [step.host_of])[0].name)
        if not job.processes:
            raise Abandoned(f"job {job.name} is on no host; wait for it to be running first")
        return next(reversed(job.processes.values())).host
