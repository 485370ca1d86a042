"""Finds everything that a scheduler and a runtime allow, by giving each choice the checks that a file gets."""

from dataclasses import dataclass
from typing import Any, get_args

from gridquake.explore.draft import Draft, Move
from gridquake.history.errors import InputError
from gridquake.history.events import HostSelector, HostVerb, JobSelector, JobVerb
from gridquake.planning.plan import check_scenario
from gridquake.planning.setup import Setup
from gridquake.scenario.catalogue import payloads
from gridquake.scenario.faults import built_in_faults

# More agents than this would not make the runs more varied.
_MOST_AGENTS = 3


@dataclass(frozen=True)
class Menu:
    agents: list[str]
    queue_host: str
    users: list[str]
    payloads: list[str]
    # Each extra is a set of arguments that can be added to a submit.
    extras: list[dict[str, Any]]
    can_place: bool
    can_await: bool
    can_depend: bool
    job_commands: dict[str, list[str]]
    host_commands: dict[str, list[str]]
    # For each fault, the possible targets.
    faults: dict[str, list[dict[str, str]]]
    # The sizes of arrays.
    counts: list[int]


def menu_for(setup: Setup) -> Menu:
    file = setup.folder.file
    users = file.owners
    first = Move("submit", {"as": "a", "user": users[0]})
    plan = check_scenario(setup, Draft([first]).scenario())
    if plan.lacking:
        raise InputError(f"there is nothing to explore: {plan.lacking[0]}")

    def allows(verb: str, **arguments: Any) -> bool:
        try:
            return not check_scenario(setup, Draft([first, Move(verb, arguments)]).scenario()).lacking
        except InputError:
            return False

    def can_submit(**arguments: Any) -> bool:
        return allows("submit", as_="b", user=users[0], **arguments)

    def selectors(verbs: Any, bys: Any, **target: str) -> dict[str, list[str]]:
        found = {verb: [by for by in get_args(bys) if allows(verb, by=by, **target)] for verb in get_args(verbs)}
        return {verb: its for verb, its in found.items() if its}

    agents = plan.topology.with_role("agent")[:_MOST_AGENTS]
    others = [name for name, host in plan.topology.hosts.items() if host.roles and "agent" not in host.roles]
    aims = [{"on": host} for host in [*agents, *others]]
    aims += [{"on": host, "peers": peer} for host in [*agents, *others] for peer in [*agents, *others]]
    several = {host: daemons for host in [*agents, *others] if len(daemons := plan.daemons(host)) > 1}
    aims += [{"on": host, "daemon": daemon} for host, daemons in several.items() for daemon in daemons]
    faults = {name: [aim for aim in aims if allows("fault", name=name, **aim)] for name in built_in_faults()}
    extras: list[dict[str, Any]] = [{"rerun": False}, {"spans": 2}, *({"traits": trait} for trait in file.traits)]
    slots = file.sizes.get("slots", 2)
    return Menu(
        agents=agents,
        queue_host=(plan.topology.with_role("queue") or [plan.topology.submit_host])[0],
        users=users,
        payloads=[name for name in payloads() if can_submit(payload=name)],
        extras=[extra for extra in extras if can_submit(**extra)],
        can_place=bool(agents) and can_submit(host=agents[0]),
        can_await=can_submit(after="a"),
        can_depend=allows("depend", job="a", after="a"),
        job_commands=selectors(JobVerb, JobSelector, job="a"),
        host_commands=selectors(HostVerb, HostSelector, host=agents[0]) if agents else {},
        faults={name: its for name, its in faults.items() if its},
        counts=[max(2, slots), slots + 1, 4 * slots, *([] if setup.runtime_type.is_real else [60 * slots])],
    )
