"""Breaks each link in each way and in each phase of a job, both briefly and for longer than the host time-out."""

from gridquake.scenario.model import Case, combinations_of
from gridquake.suites.sweeps.sweep import HOST, Steps, Sweep, heal_after, host_for, run_to_the_end, step

_FAULTS = {"reset": "reset-link", "stall": "stalled-link", "partition": "black-hole"}
_LENGTHS = {"short": "0.25 * promise.host_timeout", "long": "2 * promise.host_timeout"}


class LinkSweep(Sweep):
    name = "link-sweep"
    description = "Resets, stalls and partitions each link in each phase of a job, briefly and at length."
    tests = ("view-matches-hosts",)

    def cases(self) -> list[Case]:
        links = sorted({"~".join(sorted((link.from_, link.to))) for link in self.topology.links})
        return combinations_of(
            link=links or ["agent~master"],
            fault=_FAULTS,
            phase=["submit", "start", "run", "end"],
            length=_LENGTHS,
            rerun=["rerun", "no-rerun"],
            files=["no-files", "files"],
        )

    def steps(self, case: Case) -> Steps:
        phase, (one, other) = case["phase"], case["link"].split("~")
        how = {"rerun": case["rerun"] == "rerun", "traits": ["moves-files"] if case["files"] == "files" else []}
        submit = step("submit", as_="job", host=HOST, may_fail=phase == "submit", **how)
        # A first job runs before the fault, so that the links have been used, as in a working cluster.
        yield from run_to_the_end("warm-up", host=HOST)
        if phase != "submit":
            yield submit
        if phase in ("run", "end"):
            yield step("wait", job="job", is_="running")
        peers = other if one == other else host_for(other)
        yield step("fault", name=_FAULTS[case["fault"]], on=host_for(one), peers=peers)
        # A submit may itself wait on the link, and must not make the fault last longer.
        meanwhile = {"submit": submit, "end": step("finish", job="job")}.get(phase)
        heal = heal_after(_LENGTHS[case["length"]])
        yield from [step("together", lanes=[meanwhile, heal])] if meanwhile else heal
        yield step("settle")
        yield step("finish", job="job")
