"""Lists what a test may not do on a site. Each objection makes the test `unsupported` before anything is touched."""

from collections.abc import Iterator
from functools import partial

from gridquake.history.events import UNDONE_BY
from gridquake.planning.layout import Layout
from gridquake.runtimes.protocol import Fault
from gridquake.scenario import steps
from gridquake.scenario.site import Site
from gridquake.schedulers.file import TARGET, CommandName


def objections(layout: Layout, site: Site, step: steps.Step) -> Iterator[str]:
    file, agents = layout.setup.folder.file, layout.topology.with_role("agent")
    unless_allowed = partial(_unless_allowed, layout, site)

    def unless_unprivileged(*commands: CommandName) -> Iterator[str]:
        for command in commands:
            if command in file.commands and file.commands[command].admin:
                yield from unless_allowed(command, "admin", agents)

    match step:
        case steps.Submit():
            request = layout.requests[step.as_]
            yield from unless_unprivileged("submit", "status", "setting", "cancel", "cleanup")
            yield from unless_unprivileged("claims", "slots", "closed", "preemptions") if site.dedicated else ()
            if request.payload.is_a_fault:
                yield from unless_allowed(
                    f"the payload {step.payload}", "faults", [request.host] if request.host else []
                )
            for name, given in (("account", site.account), ("partition", site.partition)):
                if given and "submit" in file.commands and name.upper() not in file.commands["submit"].run:
                    yield f"the `submit` of {layout.setup.scheduler} would ignore the site's {name}"
            # A load run keeps to the cap by waiting for its jobs to end.
            if not layout.setup.under_load and sum(each.count for each in layout.requests.values()) > site.max_jobs:
                yield f"the test submits more than the site's max_jobs of {site.max_jobs}"
            if not layout.can("cancel by job"):
                yield f"{layout.setup.scheduler} cannot cancel jobs, so jobs could be left behind"
            traits = {name: file.traits[name] for name in step.traits if name in file.traits}
            yield from (f"the trait {n} needs settings changed" for n, t in traits.items() if t.config or t.host_config)
        case steps.ControlJob():
            yield from unless_unprivileged(step.verb)
        case steps.Depend():
            yield from unless_unprivileged("depend")
        case steps.ControlHost():
            yield from unless_allowed(step.verb, "admin", [layout.host(step, step.host)])
            if step.verb in ("reconfigure", "remove", "add"):
                yield f"{step.verb} would change the site's own configuration"
            undo = UNDONE_BY.get(step.verb)
            if undo and not layout.can(f"{undo} by name"):
                yield f"{layout.setup.scheduler} cannot {undo}, so a {step.verb} could not be undone"
            if not site.hop and any(file.commands[v].on == TARGET for v in (step.verb, undo) if v in file.commands):
                yield f"{step.verb} needs the site's `hop`"
        case steps.Run():
            yield from unless_allowed("running commands", "admin", [layout.host(step, step.host)])
            if not site.hop:
                yield "running commands needs the site's `hop`"


def fault_objections(layout: Layout, site: Site, name: str, fault: Fault) -> Iterator[str]:
    yield from _unless_allowed(layout, site, name, "faults", fault.hosts)
    if fault.primitive == "kill":
        victims = [d for host in fault.hosts for d in layout.daemons(host) if fault.daemon in (None, d)]
        yield from (f"the site has no `restart` command for {d}" for d in victims if d not in site.restart)
        if "daemons" not in layout.seen:
            yield "killing a daemon needs the site's master and agents under `hosts`"


def _unless_allowed(layout: Layout, site: Site, what: str, key: str, hosts: list[str]) -> list[str]:
    names = [layout.topology.hosts[host].hostname or "the login host" for host in hosts] or ["any host"]
    barred = [name for name in names if name not in getattr(site.allow, key)]
    return [f"{what} is not allowed on {name}; see the site's `allow.{key}`" for name in barred[:1]]
