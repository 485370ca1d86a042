"""Gives each command by each selector, on a job in each state, with the job's host reachable and cut off."""

from typing import get_args

from gridquake.history.events import UNDONE_BY, HostSelector, JobSelector, JobVerb
from gridquake.scenario.model import Case, combinations_of
from gridquake.suites.sweeps.sweep import HOST, Steps, Sweep, heal_after, jobs_in_state, let_go, step

_STATES = ("queued", "running", "suspended", "held", "succeeded")


class CommandSweep(Sweep):
    name = "command-sweep"
    description = "Gives each command, by each selector, on each job state, with the job's host reachable and cut off."
    tests = ("view-matches-hosts",)

    def cases(self) -> list[Case]:
        kinds = [(get_args(JobVerb), get_args(JobSelector)), (("drain", "shutdown"), get_args(HostSelector))]
        hosts = ["reachable", "cut-off"]
        return [
            case for verbs, bys in kinds for case in combinations_of(command=verbs, by=bys, state=_STATES, host=hosts)
        ]

    def steps(self, case: Case) -> Steps:
        verb, by, state = case["command"], case["by"], case["state"]
        undo = next((undo for done, undo in UNDONE_BY.items() if done == verb), None)
        # The twin job gets the same command with `by: job`, so that `selectors-agree` can compare the two jobs.
        jobs = {"job": "alice", "twin": "bob"}
        yield from jobs_in_state(state, jobs)
        if case["host"] == "cut-off":
            yield step("fault", name="black-hole", on=HOST)
        if undo:
            orders = [step(verb, host=HOST, by=by, may_fail=True)]
        else:
            orders = [step(verb, job="job", by=by, may_fail=True), step(verb, job="twin", may_fail=True)]
        if case["host"] == "cut-off":
            yield step("together", lanes=[orders, heal_after("0.25 * promise.host_timeout")])
        else:
            yield from orders
        if undo:
            yield step("submit", as_="barred", host=HOST, payload="succeed", may_fail=True)
        else:
            yield step("settle")
        yield from let_go(state, jobs)
        if verb == "suspend":
            yield from (step("continue", job=job, may_fail=True) for job in jobs)
        if undo:
            yield step("settle")
            yield step(undo, host=HOST, may_fail=True)
