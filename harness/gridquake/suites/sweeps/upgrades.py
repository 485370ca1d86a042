"""Upgrades the cluster role by role, and stops at each mix of old and new builds."""

from gridquake.scenario.model import Case, combinations_of
from gridquake.suites.sweeps.sweep import HOST, Steps, Sweep, jobs_in_state, let_go, run_to_the_end, step


class UpgradeSweep(Sweep):
    name = "upgrade-sweep"
    description = "Upgrades from an older build role by role, with jobs queued and running, and old and new mixed."
    tests = ("no-lost-job", "view-matches-hosts")

    def cases(self) -> list[Case]:
        return combinations_of(as_far_as=self._order(), state=["queued", "running", "suspended", "held"])

    def steps(self, case: Case) -> Steps:
        order = self._order()
        yield from jobs_in_state(case["state"], {"job": "alice"})
        # Give the scheduler time to save the state. Another sweep tests whether the state is saved too late.
        yield step("expect", job="job", stays=case["state"], for_="promise.start_time")
        for hosts in order[: order.index(case["as_far_as"]) + 1]:
            # Pause after each upgrade. A container is replaced in a second or two, and no admin would go on so soon.
            yield from (step("fault", name="upgrade", on=hosts), step("pause", for_="0.5 * promise.start_time"))
        yield step("settle")
        yield from let_go(case["state"], ["job"])
        yield from run_to_the_end("on-1", host=HOST)
        yield from run_to_the_end("on-2", host="agent-2")

    def _order(self) -> list[str]:
        """Returns the order of the upgrade.

        The agents go in two stages, so that old and new agents work side by side.
        """
        roles = [role for role in self.file.upgrade_order if self.topology.with_role(role)]
        return [hosts for role in roles for hosts in (["agent-2", HOST] if role == "agent" else [role])] or [HOST]
