"""Notices faults that were made but tested nothing, so that their run does not pass."""

from gridquake.history.primitives import ACT_AT_ONCE, UNMET
from gridquake.planning.plan import Plan
from gridquake.runner.errors import Abandoned
from gridquake.runner.observing.journal import Journal
from gridquake.runner.steps.active_fault import ActiveFault
from gridquake.runtimes.protocol import Runtime

# A fault that is healed sooner than this was healed by the very next step.
_INSTANT_S = 0.1


class WastedFaults:
    def __init__(self, plan: Plan, journal: Journal, runtime: Runtime) -> None:
        self._plan = plan
        self._journal = journal
        self._runtime = runtime
        # The reasons why faults did nothing: the test healed a fault too soon, or no daemon met the fault.
        self._too_short: list[str] = []
        self._unmet: list[str] = []

    async def note_if_wasted(self, active: ActiveFault) -> None:
        if active.confirmed_at is None or active.fault.primitive in ACT_AT_ONCE:
            return
        name, hosts = active.ordered.name, active.fault.hosts
        if not active.is_used and round(self._journal.elapsed_s(active.confirmed_at), 3) < _INSTANT_S:
            self._too_short.append(
                f"the fault {name} was healed as soon as it was made, so it tested nothing; "
                "give the fault a length with `for`, or let some time pass before the fault is healed or the test ends"
            )
        elif active.fault.primitive in UNMET and not await self._runtime.was_met(active.fault):
            where = " or ".join(hosts) if len(hosts) < 4 else f"its {len(hosts)} hosts"
            self._unmet.append(f"the fault {name} did nothing: no daemon on {where} {UNMET[active.fault.primitive]}")

    def require_effects(self) -> None:
        """Raises Abandoned if a fault did nothing. Call it last, so that the other steps are still run and judged."""
        if self._too_short:
            raise Abandoned(self._too_short[0])
        if self._unmet:
            self._plan.lacking += self._unmet
            raise Abandoned("; ".join(dict.fromkeys(self._unmet)))
