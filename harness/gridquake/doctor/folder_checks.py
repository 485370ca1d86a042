"""Tries each thing that a scheduler's folder declares on a live cluster, and says which things fail and why."""

import asyncio
from collections.abc import Generator, Iterator
from functools import partial
from typing import get_args

from gridquake.doctor.machine_checks import Check, examine_machine
from gridquake.history.errors import InputError
from gridquake.history.events import UNDONE_BY, HostSelector, JobSelector, JobState
from gridquake.planning.plan import Plan, check_scenario
from gridquake.planning.setup import Setup
from gridquake.runner.errors import Abandoned, Unsupported
from gridquake.runner.experiment import Experiment
from gridquake.runner.observing.evidence import Evidence, Trouble
from gridquake.runner.run import Run
from gridquake.runtimes.protocol import HarnessError, Progress
from gridquake.scenario.catalogue import WITNESS_FOLDER
from gridquake.scenario.model import Needs, Scenario
from gridquake.scenario.steps import decode_steps
from gridquake.scenario.yaml_file import node_of
from gridquake.schedulers.errors import Refusal

Script = list[dict[str, object]]


def examine(setup: Setup, progress: Progress) -> Generator[Check, None, None]:
    yield from (checks := list(examine_machine(setup)))
    if any(check.status == "failed" for check in checks):
        return
    try:
        setup.runtime_type.check_available()
    except HarnessError as error:
        yield Check(f"the {setup.runtime} runtime", "failed", str(error))
        return
    cluster = _SharedCluster(setup, progress)
    try:
        try:
            yield from cluster.run.consult(partial(_basics, cluster.run.plan))
        except (Abandoned, Unsupported) as error:
            yield Check("start", "failed", f"{error}{cluster.end_run()}")
            return
        for name, script in _scripts(setup):
            yield (check := cluster.try_script(name, script))
            if check.status == "failed" and name == "submit and status":
                return
    finally:
        cluster.end_run()


class _SharedCluster:
    """One cluster for all the checks. After a failed check the cluster is replaced, because its state is unknown."""

    def __init__(self, setup: Setup, progress: Progress) -> None:
        self._setup = setup
        self._progress = progress
        self._run: Run | None = None

    @property
    def run(self) -> Run:
        self._run = self._run or Run(self._setup, Scenario("doctor", Needs()), self._progress)
        return self._run

    def try_script(self, name: str, script: Script) -> Check:
        scenario = Scenario("doctor", Needs(), decode_steps(node_of(script).items()), built_in=True)
        if lacking := check_scenario(self._setup, scenario).lacking:
            return Check(name, "skipped", lacking[0])
        if name.startswith("trait ") or self._setup.site:
            # These checks get a new cluster. A trait may need settings, and a site limits the jobs and the time of each
            # run.
            self.end_run()
            self._run = Run(self._setup, scenario, self._progress)
        try:
            for step in scenario.steps:
                self.run.perform(step)
        except (Abandoned, InputError) as error:
            expected = self.run.plan.lacking
            return Check(name, "ok" if expected else "failed", f"{error}{self.end_run()}")
        return Check(name, "ok")

    def end_run(self) -> str:
        """Ends the run.

        Returns a text that names the first broken promise, if any, and the folder of the run's files.
        """
        run, self._run = self._run, None
        if not run or not run.has_started:
            return ""
        run.end("error", "the doctor is done")
        result = run.conclude()
        broken = "".join(f"; {violation.subject} {violation.message}" for violation in result.violations[:1])
        return broken + (f" (files: {result.dir})" if result.dir else "")


async def _basics(plan: Plan, experiment: Experiment) -> list[Check]:
    checks = [Check("start", "ok", "the cluster is ready, and its settings are read")]
    (scheduler, observers, evidence, *_), file = experiment.parts, plan.setup.folder.file
    attempts = [(f"probe {p.request} of {p.daemon} on {p.host}", p.send) for p in scheduler.probes()]
    one_of_each = {daemon: host for host in plan.topology.hosts for daemon in plan.daemons(host)}
    for daemon, host in one_of_each.items():
        if file.daemons[daemon].version:
            attempts.append((f"version of {daemon}", partial(scheduler.version, daemon, host)))
        attempts += [(f"{t} hook for {daemon}", partial(_hook, evidence, t, daemon, host)) for t in evidence.hooks]
    if "slots" in plan.seen:
        attempts.append(("slots", partial(scheduler.slots, plan.topology.with_role("agent")[0])))
    for name, attempt in attempts:
        try:
            async with asyncio.timeout(observers.timeout_s):
                answer = await attempt()
            checks.append(Check(name, "ok", str(answer) if name.startswith("version") else ""))
        except (OSError, Refusal, HarnessError) as error:
            checks.append(Check(name, "failed", str(error) or "no answer in time"))
    return checks


async def _hook(evidence: Evidence, trouble: Trouble, daemon: str, host: str) -> None:
    output = await evidence.run_hook(trouble, daemon, host, f"{WITNESS_FOLDER}/evidence/doctor")
    if output.status:
        raise Refusal(f"exit status {output.status}: {output.stderr.strip()}")


def _scripts(setup: Setup) -> Iterator[tuple[str, Script]]:
    """Yields a name and steps for each thing that the folder declares.

    The steps check only what the scheduler reports. The invariants judge whether those reports are true.
    """
    file = setup.folder.file
    can = setup.adapter.capabilities(file)
    users = file.users or ["alice"]

    def job(name: str, *then: dict[str, object], **how: object) -> Script:
        return [{"submit": {"as": name, "user": users[0], **how}}, *then]

    def wait(name: str, *states: str) -> dict[str, object]:
        return {"wait": {"job": name, "is": states}}

    yield "submit and status", job("plain", wait("plain", "running"), {"finish": "plain"}, wait("plain", "succeeded"))
    yield "a failing job", job("failing", wait("failing", "failed"), payload="fail")
    yield "several jobs", job("several", wait("several", "succeeded"), payload="succeed", count=2)
    for user in users[1:]:
        yield f"user {user}", job(f"of-{user}", wait(f"of-{user}", "succeeded"), payload="succeed", user=user)
    for capability, how in (("placement", {"host": "agent-1"}), ("no-rerun", {"rerun": False})):
        if capability in can:
            yield capability, job(capability, wait(capability, "succeeded"), payload="succeed", **how)
    if "dependencies" in can:
        more: Script = [{"depend": {"job": "second", "after": "first"}}] if "depend" in can else []
        second = job(
            "second", *more, {"finish": "first"}, wait("second", "succeeded"), payload="succeed", after="first"
        )
        yield "dependencies" + " and depend" * bool(more), job("first", *second)
    for by in get_args(JobSelector):
        for verb, state, undo in (
            ("suspend", "suspended", "continue"),
            ("hold", "held", "release"),
            ("cancel", "cancelled", ""),
        ):
            if f"{verb} by {by}" not in can:
                continue
            name = f"{verb}-by-{by}"
            # Schedulers differ in what a hold does to a running job.
            states = (state, "running") if verb == "hold" else (state,)
            script = job(name, wait(name, "running"), {verb: {"job": name, "by": by}}, wait(name, *states))
            if undo and f"{undo} by {by}" in can:
                script += [{undo: {"job": name, "by": by}}, {"finish": name}, wait(name, "succeeded")]
            yield f"{verb}{f' and {undo}' * bool(undo)} by {by}", script
    for by in get_args(HostSelector):
        for verb, undo in UNDONE_BY.items():
            if f"{verb} by {by}" in can and f"{undo} by name" in can:
                name, host = f"after-{verb}-by-{by}", {"host": "agent-1"}
                after = job(name, wait(name, "succeeded"), payload="succeed", **host) if "placement" in can else []
                pause: Script = [{"settle": None}] if verb == "shutdown" else []
                yield f"{verb} and {undo} by {by}", [{verb: {"by": by, **host}}, *pause, {undo: host}, *after]
    if "reconfigure by name" in can:
        yield "reconfigure", [{"reconfigure": "queue"}, *job("anew", wait("anew", "succeeded"), payload="succeed")]
    if "spanning" in can:
        yield "spanning", job("wide", wait("wide", "succeeded"), payload="succeed", spans=2)
    for trait in file.traits:
        placed = {"host": "agent-1"} if "placement" in can and trait != "local" else {}
        yield (
            f"trait {trait}",
            job(f"with-{trait}"[:64], wait(f"with-{trait}"[:64], *get_args(JobState)), traits=trait, **placed),
        )
