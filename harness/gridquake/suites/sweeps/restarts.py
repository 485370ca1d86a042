"""Kills each daemon right after each transition in a job's life."""

from gridquake.scenario.model import Case, combinations_of
from gridquake.suites.sweeps.sweep import HOST, Steps, Sweep, host_for, jobs_in_state, let_go, step

# For each transition that a command causes: the job's state before, the command, and the job's state after.
_COMMANDED = {
    "suspended": ("running", "suspend", "suspended"),
    "continued": ("suspended", "continue", "running"),
    "held": ("queued", "hold", "held"),
    "released": ("held", "release", "queued"),
    "cancelled": ("running", "cancel", "running"),
}


class RestartSweep(Sweep):
    name = "restart-sweep"
    description = "Kills and restarts each daemon right after each transition in a job's life."
    tests = ("no-lost-job", "view-matches-hosts")

    def cases(self) -> list[Case]:
        transitions = ["submitted", "started", *_COMMANDED, "exited", "succeeded"]
        return combinations_of(daemon=self.file.daemons or ["none"], after=transitions)

    def steps(self, case: Case) -> Steps:
        after, daemon, state = case["after"], self.file.daemons.get(case["daemon"]), "running"
        if after in _COMMANDED:
            before, verb, state = _COMMANDED[after]
            yield from jobs_in_state(before, {"job": "alice"})
            yield step(verb, job="job")
        else:
            yield step("submit", as_="job", host=HOST)
        if after in ("started", "exited", "succeeded"):
            yield step("wait", witness="job", is_="running")
        if after in ("exited", "succeeded"):
            yield step("finish", job="job")
            yield step("wait", witness="job", is_="gone") if after == "exited" else step("wait", job="job", is_=after)
        where = {"on": host_for(daemon.role), "daemon": case["daemon"]} if daemon else {"on": "master"}
        yield step("fault", name="kill-daemon", for_="0s", **where)
        yield step("settle")
        yield from let_go(state, ["job"])
