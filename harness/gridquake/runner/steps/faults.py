"""Carries out the steps that break and heal the cluster. A fault counts only once it is seen to take effect."""

import asyncio
from contextlib import AsyncExitStack
from itertools import count
from math import inf

from gridquake.history.events import (
    Answer,
    DaemonStarted,
    Event,
    FaultChecked,
    FaultHealed,
    FaultOrdered,
    FaultRepeated,
    ShellCommand,
)
from gridquake.planning.fault_plan import FaultPlan
from gridquake.planning.plan import Plan
from gridquake.runner.errors import Abandoned
from gridquake.runner.observing.journal import Journal
from gridquake.runner.observing.observers import Observers
from gridquake.runner.steps.active_fault import ActiveFault
from gridquake.runner.steps.wasted_faults import WastedFaults
from gridquake.runtimes.protocol import CannotMake, Runtime
from gridquake.scenario import steps

_SUPERVISOR_S = 3
# How long a fault's effect may take to show, and how often the harness looks for the effect.
CONFIRM_S, _CONFIRM_EVERY_S = 8, 0.1


class Faults:
    def __init__(self, plan: Plan, journal: Journal, observers: Observers, runtime: Runtime) -> None:
        self._plan = plan
        self._journal = journal
        self._world = journal.world
        self._observers = observers
        self._runtime = runtime
        self._numbers = count(1)
        self._active: list[ActiveFault] = []
        self._labels: set[str] = set()
        self._self_healing: set[asyncio.Task[None]] = set()
        self.wasted = WastedFaults(plan, journal, runtime)
        journal.judge.subscribe(dict.fromkeys((Answer, ShellCommand), self._note_command))

    async def inject(self, step: steps.Inject) -> None:
        planned = FaultPlan(self._plan, step, self._host_of(step))
        if objections := list(planned.objections()):
            self._plan.lacking += objections
            raise Abandoned(objections[0])
        parts, lasts = [], step.for_ or planned.named.lasts
        for how in planned.parts:
            fault = planned.fault(how, next(self._numbers))
            peers = fault.peers if step.peers and how.nature.is_between_hosts else []
            ordered = FaultOrdered(fault.id, step.name, fault.primitive, planned.felt_on(how), peers, fault.daemon)
            parts.append(active := ActiveFault(step.as_ or step.name, fault, ordered))
            active.is_used = bool(lasts and self._journal.seconds(lasts))
            await self._begin(active)
        if lasts:
            await self._journal.let_pass(lasts)
            await self._heal(parts)

    async def heal(self, step: steps.Heal) -> None:
        if step.fault != "all" and step.fault not in self._labels:
            raise Abandoned(f"the fault {step.fault} cannot be healed, because it has not been made yet")
        await self._heal([active for active in self._active if step.fault in ("all", active.label)])

    def order_own(self, name: str, hosts: list[str]) -> int:
        """Records a fault that the test makes, checks and undoes by itself. Returns the fault's number."""
        self._journal.record(ordered := FaultOrdered(next(self._numbers), name, "script", hosts))
        return ordered.fault

    def _note_command(self, event: Event) -> None:
        for active in self._active:
            active.is_used = True

    async def _begin(self, active: ActiveFault) -> None:
        for other in filter(active.clashes_with, self._active):
            raise Abandoned(f"{active.ordered.name} cannot be made where {other.ordered.name} is still in force")
        self._active.append(active)
        self._labels.add(active.label)
        self._journal.record(active.ordered)
        async with active.lock:
            await self._strike(active)
            self._journal.record(FaultChecked(active.fault.id, True))
            active.confirmed_at = self._journal.recorder.now()
            if active.fault.how.every:
                # A repeating fault has taken effect only when it has struck a second time.
                await self._strike_again(active)
                active.repeating = asyncio.create_task(self._repeat(active))
            elif active.fault.how.nature.is_momentary:
                self._self_healing.add(task := asyncio.create_task(self._heal_once_back(active)))
                task.add_done_callback(self._self_healing.discard)

    async def _heal_once_back(self, active: ActiveFault) -> None:
        """Heals a momentary fault when its daemons are back. A kill that stayed open would excuse all later events."""
        try:
            await self._journal.until(lambda: active.ending.is_set() or not self._still_down([active]), inf)
            await self._heal([active])
        except Abandoned:
            # The fault stays in force, so the test's own `heal` step will report the problem.
            pass
        except Exception as error:
            self._journal.fail(error)

    async def _strike(self, active: ActiveFault) -> None:
        fault, up = active.fault, self._world.daemons_up
        lethal = fault.how.nature.is_lethal
        active.victims = [it for it in up.values() if lethal and active.ordered.strikes(it.host, it.daemon)]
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

    async def _is_confirmed(self, active: ActiveFault) -> bool:
        fault, journal, up = active.fault, self._journal, self._world.daemons_up
        if fault.how.nature.kills:
            missed = fault.how.nature.is_momentary and {it.host for it in active.victims} != set(fault.hosts)
            # A daemon may be slow to exit after SIGTERM.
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

    async def _repeat(self, active: ActiveFault) -> None:
        while not active.ending.is_set():
            await self._strike_again(active)

    async def _strike_again(self, active: ActiveFault) -> None:
        assert active.fault.how.every
        every_s, ending = self._journal.seconds(active.fault.how.every), active.ending.is_set
        if not active.fault.how.nature.is_momentary:
            await self._journal.until(ending, every_s)
        await self._lift([active])
        if not await self._journal.until(ending, every_s):
            self._journal.record(FaultRepeated(active.fault.id))
            await self._strike(active)

    async def _heal(self, healing: list[ActiveFault]) -> None:
        async with AsyncExitStack() as locks:
            for active in healing:
                await locks.enter_async_context(active.lock)
                active.ending.set()
            healing = [active for active in healing if active in self._active]
            for active in healing:
                await self.wasted.note_if_wasted(active)
            repeats = await asyncio.gather(*(it.repeating for it in healing if it.repeating), return_exceptions=True)
            await self._lift(healing[::-1])
            if any(active.victims for active in healing):
                # A new process may not be listening yet, and the next step may be a command.
                await self._observers.catch_up()
            for active in healing:
                self._active.remove(active)
                self._journal.record(FaultHealed(active.fault.id))
        for failure in filter(None, repeats):
            raise failure

    async def _lift(self, lifting: list[ActiveFault]) -> None:
        for active in lifting:
            if active.in_force:
                active.in_force = False
                await self._runtime.heal(active.fault)

        def still_down() -> list[DaemonStarted]:
            off = {
                host
                for it in self._active
                if it.in_force and it.fault.primitive == "power-off"
                for host in it.fault.hosts
            }
            return [daemon for daemon in self._still_down(lifting) if daemon.host not in off]

        if not await self._journal.until(lambda: not still_down(), _SUPERVISOR_S):
            # A daemon with no supervisor has taken its host down with it.
            for host in dict.fromkeys(it.host for it in still_down()):
                await self._runtime.revive(host)
        if not await self._journal.until(lambda: not still_down(), self._journal.limit("recovery_time")):
            raise Abandoned(f"the {still_down()[0].daemon} daemon on {still_down()[0].host} did not come back")

    def _still_down(self, faults: list[ActiveFault]) -> list[DaemonStarted]:
        return [it for active in faults for it in active.victims if (it.host, it.daemon) not in self._world.daemons_up]

    def _host_of(self, step: steps.Inject) -> str | None:
        if not step.host_of:
            return None
        job = self._world.job(self._plan.members(step, "host_of", [step.host_of])[0].name)
        if not job.processes:
            raise Abandoned(f"job {job.name} is on no host; wait for it to be running first")
        return next(reversed(job.processes.values())).host
