"""Describes what a run would do on a site, without contacting the site."""

import shlex
from collections.abc import Iterator

from gridquake.history.events import UNDONE_BY
from gridquake.planning.fault_plan import FaultPlan
from gridquake.planning.plan import Plan
from gridquake.runtimes.attach.runtime import site_values
from gridquake.runtimes.attach.ways import way_to
from gridquake.scenario import steps
from gridquake.scenario.catalogue import payloads
from gridquake.scenario.model import Scenario


def describe_plans(plans: list[tuple[Scenario, Plan]]) -> Iterator[str]:
    setup = plans[0][1].setup
    site, file = setup.site, setup.folder.file
    assert site
    yield "Dry run: nothing is sent to the site."
    yield f"Commands would go through: {shlex.join(way_to(site, '').argv)}"
    yield f"Their environment would hold: {shlex.join(f'{k}={v}' for k, v in site_values(site).items())}"
    yield f"Each run would make, and then remove, a folder in {site.shared_folder}."
    yield f"`status` and each probe would run at most once in {site.poll_every.seconds:g} s."
    used = {
        "status",
        "setting",
        "cleanup" if "cleanup" in file.commands else "cancel",
        *(["claims", "slots", "closed", "preemptions"] * site.dedicated),
    }
    for scenario, plan in plans:
        yield f"\n{scenario.label}: " + (f"unsupported, as {plan.lacking[0]}" if plan.lacking else "would")
        for step in () if plan.lacking else steps.flattened(scenario.steps):
            if action := _action(plan, step):
                yield f"  {action[0]}"
                used.update(action[1:])
    scripts = {name: command.run for name, command in file.commands.items() if name in used}
    for name, daemon in file.daemons.items():
        if plans[0][1].topology.with_role(daemon.role):
            scripts |= {f"probe {request} of {name}": script for request, script in daemon.probes.items()}  # type: ignore[misc]
            scripts |= {f"version of {name}": daemon.version} if daemon.version else {}  # type: ignore[dict-item]
    if site.allow.faults:
        scripts |= {f"restart of {name}, as root": script for name, script in site.restart.items()}  # type: ignore[misc]
    for name, script in scripts.items():
        yield f"\n{name}:"
        yield from (f"  {line}" for line in script.splitlines())


def _action(plan: Plan, step: steps.Step) -> tuple[str, ...]:
    """Returns a description of what the step changes, followed by the names of the commands that the step uses."""

    def real(*hosts: str) -> str:
        return ", ".join(plan.topology.hosts[host].hostname or "the login host" for host in hosts)

    match step:
        case steps.Submit():
            request = plan.requests[step.as_]
            where = f" to {real(request.host)}" if request.host else ""
            same = request.payload == payloads()[step.payload]
            what = step.payload if same else f"exit {request.payload.ending}"
            return f"submit {step.as_} ({request.count} of {what}){where}", "submit"
        case steps.ControlJob():
            return f"{step.verb} {step.job}, by {step.by}", step.verb
        case steps.Depend():
            return f"make {step.job} wait for {', '.join(step.after)}", "depend"
        case steps.ControlHost():
            text = f"{step.verb} {real(plan.host(step, step.host))}, by {step.by}, as root"
            return text, step.verb, UNDONE_BY.get(step.verb, step.verb)
        case steps.Inject():
            return (f"strike {real(*FaultPlan(plan, step).hosts)} with {step.name}, as root",)
        case steps.Run():
            return (f"run on {real(plan.host(step, step.host))}: {step.command}",)
    return ()
