"""Describes the cluster that a test will get: its hosts, its jobs, and what can be seen and done there."""

import re
from random import Random
from typing import NamedTuple

from gridquake.history.errors import InputError, unknown
from gridquake.history.events import Aspect, Touched
from gridquake.planning.setup import Setup
from gridquake.scenario import steps
from gridquake.scenario.model import Needs
from gridquake.scenario.topology import Topology
from gridquake.scenario.yaml_file import Model
from gridquake.schedulers.protocol import JobRequest


class NoSuchHost(InputError):
    """A step needs a host that the cluster does not have.

    In a user's scenario this is a mistake. A built-in scenario is only `unsupported` on such a cluster.
    """

    def __init__(self, lacking: str, message: str) -> None:
        super().__init__(message)
        self.lacking = lacking


class Member(NamedTuple):
    """One job of a submission."""

    request: JobRequest
    position: int

    @property
    def name(self) -> str:
        return self.request.job_name(str(self.position))


class Layout:
    def __init__(self, setup: Setup, needs: Needs) -> None:
        self.setup = setup
        # The things that the test needs, but that the scheduler or the runtime cannot do.
        self.lacking: list[str] = []
        self.requests: dict[str, JobRequest] = {}
        self._file = setup.folder.file
        self._capabilities = setup.adapter.capabilities(self._file)
        self.shared = bool(setup.site and setup.site.is_shared)
        self.seen: list[Aspect] = [
            "commands",
            "faults",
            *setup.runtime_type.sees(setup.site),
            *setup.adapter.sees(self._file),
        ]
        if self.can("probes"):
            self.seen.append("replies")
        if self.can("slots") and not self.shared:
            self.seen.append("slots")
        self.topology = self._with_groups(self._topology_for(needs), needs)

    def can(self, capability: str) -> bool:
        return capability in self._capabilities

    @property
    def has_own_users(self) -> bool:
        """Whether a command with `by: user` can reach only the jobs of this run."""
        return self.setup.runtime_type.is_confined or not (self.setup.site or self._file.users)

    def daemons(self, host: str) -> dict[str, str]:
        """Returns each of the host's daemons, with the pattern that finds the daemon's process."""
        roles = self.topology.hosts[host].runs_as
        patterns = {name: its.process.regex.pattern for name, its in self._file.daemons.items() if its.role in roles}
        packing = self.topology.hosts[host].pack and self.topology.packing
        return dict.fromkeys(patterns, packing.process.regex.pattern.replace("{host}", host)) if packing else patterns

    def touched_by(self, step: steps.Run) -> Touched | None:
        """Returns the jobs and hosts that the step touches, or None if the step does not say."""
        touched = Touched()
        for name in () if step.touches == ["nothing"] else step.touches:
            is_a_job = name.partition(".")[0] in self.requests
            touched.jobs += [member.name for member in self.members(step, "touches", [name])] if is_a_job else []
            touched.hosts += self.topology.select(name)
            if not (is_a_job or self.topology.select(name)):
                known = ["nothing", *self.requests, *self.topology.roles(), *list(self.topology.hosts)[:20]]
                step.fail("touches", unknown("job, host or role", name, known), name)
        return touched if step.touches else None

    def members(self, step: Model, key: str, names: list[str]) -> list[Member]:
        return [Member(request, at) for request, positions in self.named(step, key, names) for at in positions]

    def named(self, step: Model, key: str, names: list[str]) -> list[tuple[JobRequest, range]]:
        """Looks up job names. A name means a whole submission, or one job of an array, as in `many.3`."""
        named = []
        for name in names:
            group, dot, index = name.partition(".")
            if group not in self.requests:
                step.fail(key, unknown("job", group, self.requests), name)
            request = self.requests[group]
            if dot and not (re.fullmatch("[0-9]{1,6}", index) and int(index) < request.count):
                step.fail(key, f"there is no job {name!r}; the indexes of {group} are 0 to {request.count - 1}", name)
            named.append((request, range(int(index), int(index) + 1) if dot else range(request.count)))
        return named

    def hosts(self, step: Model, key: str, names_or_roles: list[str]) -> list[str]:
        for name in names_or_roles:
            if not self.topology.select(name):
                known = dict.fromkeys([*list(self.topology.hosts)[:20], *self.topology.roles()])
                lacking = f"the test needs a host {name}, and this cluster has none"
                raise NoSuchHost(lacking, step.at(key, unknown("host or role", name, known), name))
        return list(dict.fromkeys(host for name in names_or_roles for host in self.topology.select(name)))

    def host(self, step: Model, name_or_role: str, roles: tuple[str, ...] = ()) -> str:
        first, *others = self.hosts(step, "host", [name_or_role])
        if others:
            step.fail("host", f"several hosts have the role {name_or_role}; name one, such as {first}")
        if roles and set(roles).isdisjoint(self.topology.hosts[first].roles):
            step.fail("host", f"{first} does not have the role {' or '.join(roles)}")
        return first

    def _topology_for(self, needs: Needs) -> Topology:
        setup, topology = self.setup, self.setup.folder.topology
        if not needs.backup:
            topology = topology.without("backup")
        elif setup.site or not topology.with_role("backup"):
            self.lacking.append(f"the test needs a host with the role `backup`, and {setup.scheduler} has none here")
        if setup.site:
            topology = setup.site.topology(topology)
            # If the site names no agents, jobs go wherever the scheduler puts them.
            most = len(topology.with_role("agent")) or 1
        elif len(topology.hosts[topology.with_role("agent")[0]].roles) > 1:
            # The first agent has other roles too, so a copy of that agent would be a second master.
            most = len(topology.with_role("agent"))
            if (setup.hosts or most) != most:
                self.lacking.append("the cluster's first agent has other roles too, so the number of hosts is fixed")
        else:
            most = setup.hosts or setup.runtime_type.max_hosts
            topology = topology.with_agents(max(setup.hosts or len(topology.with_role("agent")), needs.agents))
        if needs.agents > most:
            self.lacking.append(f"the test needs {needs.agents} agents, and can have only {most}")
        return topology

    def _with_groups(self, topology: Topology, needs: Needs) -> Topology:
        agents, random = topology.with_role("agent"), Random(self.setup.seed)
        for name, group in needs.groups.items():
            if topology.select(name) or self.setup.folder.topology.select(name):
                needs.fail("groups", f"{name} is already the name of a host or a role", name)
            size = max(group.at_least, len(agents) * group.percent // 100)
            if size >= len(agents):
                self.lacking.append(f"the group {name} needs {size + 1} agents, and there are {len(agents)}")
            topology = topology.with_group(name, random.sample(agents[1:], size) if size < len(agents) else agents)
        return topology
