"""The hosts of a Compose file, and the roles that its `x-gridquake` section gives them."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import Annotated

from gridquake.history.errors import closest, unknown
from gridquake.scenario.amounts import Positive
from gridquake.scenario.names import Name, Port, Variable
from gridquake.scenario.nodes import Node, read_nodes
from gridquake.scenario.patterns import Pattern
from gridquake.scenario.versions import Versioned, checked_format
from gridquake.scenario.yaml_file import Like, Model, decode

FIRST_PACKED_PORT = 10001
MAX_PACKED_HOSTS = 5000
_ROLES = {"master", "backup", "submit", "agent", "queue"}
_Hostname = Annotated[str, Like("[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}", "name for a host: use letters, digits and `_.-`")]


@dataclass(kw_only=True)
class Link(Model):
    """The connections from one role to a port of another role. In containers, they pass through Toxiproxy."""

    # The role that opens the connections.
    from_: str
    # The role that accepts the connections.
    to: str
    # The port that the connections go to.
    port: Port


@dataclass(kw_only=True)
class _Section(Versioned):
    # For each role, the Compose services that have the role.
    roles: dict[Name, list[str]]
    # The connections that faults such as `slow-link` can affect.
    links: list[Link] = field(default_factory=list)


@dataclass(kw_only=True)
class Packing(Model):
    """How to run many agents in one container, which is called a pack.

    Each agent listens on its own port, and calls the master at the same port number.
    """

    # The command that a pack runs, in place of an agent's command.
    command: list[str]
    # The number of agents in one pack.
    size: Positive
    # A pattern that matches the command line of an agent's daemon. Without `{host}` in the pattern, one process serves
    # all the agents of the pack.
    process: Pattern
    # The variable in a job's environment that names its host.
    host_variable: Variable
    # The port on which the master really listens.
    master_port: Port


@dataclass(frozen=True)
class Host:
    name: str
    roles: list[str]
    hostname: str
    # The Compose service that defines the host. A host that `--hosts` adds uses the first agent's service.
    service: str
    command: list[str]
    environment: dict[str, str]
    # For an agent in a pack: the pack's container, and the agent's own port.
    pack: str | None = None
    port: int = 0

    @property
    def place(self) -> str:
        return self.pack or self.name

    @property
    def runs_as(self) -> list[str]:
        """Returns the roles whose programs the host runs."""
        return ["master" if role == "backup" else role for role in self.roles]


@dataclass(frozen=True)
class Topology:
    compose_file: Path
    hosts: dict[str, Host]
    links: list[Link]
    packing: Packing | None = None

    @cached_property
    def places(self) -> dict[str, Host]:
        """Returns the containers by name. Each container is one host or a pack of hosts."""
        return {it.place: replace(it, hostname=it.pack) if it.pack else it for it in self.hosts.values()}

    def place_of(self, host: str) -> str:
        return self.hosts[host].place if host in self.hosts else host

    @property
    def submit_host(self) -> str:
        """Returns the host on which users' commands run."""
        return (self.with_role("submit") or self.with_role("master") or self.with_role("agent"))[0]

    def roles(self) -> list[str]:
        return list(self._by_role)

    def with_role(self, role: str) -> list[str]:
        return self._by_role.get(role, [])

    @cached_property
    def _by_role(self) -> dict[str, list[str]]:
        by_role: dict[str, list[str]] = {}
        for name, host in self.hosts.items():
            for role in host.roles:
                by_role.setdefault(role, []).append(name)
        return by_role

    def select(self, name_or_role: str) -> list[str]:
        """Returns the hosts with this name or role. `agent-2` is the second agent, whatever its service is called."""
        if name_or_role in self.hosts:
            return [name_or_role]
        if numbered := re.fullmatch(r"(.+)-([1-9][0-9]{0,5})", name_or_role):
            return self.with_role(name_or_role) or self.with_role(numbered[1])[int(numbered[2]) - 1 : int(numbered[2])]
        return self.with_role(name_or_role)

    def named(self, hostname: str) -> str | None:
        """Returns the host that has this hostname. A scheduler or a witness may include the domain or omit it."""
        return self._by_hostname.get(hostname) or self._by_hostname.get(hostname.partition(".")[0])

    @cached_property
    def _by_hostname(self) -> dict[str, str]:
        short = {host.hostname.partition(".")[0]: name for name, host in self.hosts.items()}
        return short | {host.hostname: name for name, host in self.hosts.items()}

    def routes(self) -> list[tuple[str, str, int]]:
        """Returns each link as a source host, a destination host and a port."""
        return [
            (source, destination, link.port)
            for link in self.links
            for source in self.with_role(link.from_)
            for destination in self.with_role(link.to)
            if source != destination
        ]

    def without(self, role: str) -> "Topology":
        return replace(self, hosts={name: host for name, host in self.hosts.items() if role not in host.roles})

    def with_agents(self, number: int) -> "Topology":
        agents = self.with_role("agent")
        surplus = set(agents[number:])
        hosts = {name: host for name, host in self.hosts.items() if name not in surplus}
        first = self.hosts[agents[0]]
        free_names = (name for index in count(1) if (name := f"agent-{index}") not in self.hosts)
        for name in islice(free_names, max(0, number - len(agents))):
            domain = first.hostname.partition(".")[2]
            hosts[name] = replace(first, name=name, hostname=f"{name}.{domain}" if domain else name)
        return replace(self, hosts=hosts)

    def with_packed_agents(self, number: int, packing: Packing) -> "Topology":
        first, hosts = self.hosts[self.with_role("agent")[0]], dict(self.without("agent").hosts)
        for index in range(number):
            name, pack = f"agent-{index + 1}", f"pack-{index // packing.size + 1}"
            hosts[name] = replace(first, name=name, hostname=name, pack=pack, port=FIRST_PACKED_PORT + index)
        return replace(self, hosts=hosts, packing=packing)

    def with_group(self, role: str, members: list[str]) -> "Topology":
        changed = {name: replace(self.hosts[name], roles=[*self.hosts[name].roles, role]) for name in members}
        return replace(self, hosts=self.hosts | changed)


def load_topology(compose_file: Path) -> Topology:
    root = read_nodes(compose_file)
    for key, example in (("x-gridquake", "{roles: {master: SERVICE, agent: [SERVICE]}}"), ("services", "...")):
        if key not in root.entries():
            root.fail(f"the key {key!r} is missing; add `{key}: {example}`")
    section, services = decode(checked_format(root.get("x-gridquake")), _Section), root.get("services").entries()
    for role, names in section.roles.items():
        for name in names:
            if name not in services:
                section.fail("roles", f"role {role}: {unknown('service', name, services)}", role)
        # Users may add their own roles, but a misspelt built-in role would be ignored without a warning.
        if role not in _ROLES and (meant := closest(role, _ROLES - section.roles.keys(), likeness=0.8)):
            section.fail("roles", f"the role {role!r} means nothing to gridquake; did you mean {meant!r}?", role)
    if not section.roles.get("agent"):
        section.fail("roles", "no service has the role `agent`")
    # The host that keeps the queue is usually the master.
    section.roles.setdefault("queue", section.roles.get("master", []))
    for link in section.links:
        for key, role in (("from", link.from_), ("to", link.to)):
            if role not in section.roles:
                link.fail(key, unknown("role", role, section.roles))
    hosts: dict[str, Host] = {}
    named_first: dict[str, str] = {}
    for name, (key_node, service) in services.items():
        hosts[name] = host = _host(key_node, service, [role for role, its in section.roles.items() if name in its])
        if host.roles and named_first.setdefault(host.hostname, name) != name:
            key_node.fail(f"an earlier service has the hostname {host.hostname}; give each service its own hostname")
    return Topology(compose_file, hosts, section.links)


def _host(key: Node, service: Node, roles: list[str]) -> Host:
    if service.kind != "mapping" or service.entries().keys().isdisjoint(("image", "build", "extends")):
        key.fail(f"the service {key.text()} needs an `image` or a `build`")
    name, hostname = key.text(), service.get("hostname")
    # Only the runtimes that run the reference without containers use these two values, and only in these forms. For
    # containers, Compose reads the values itself.
    command, environment = service.get("command"), service.get("environment")
    variables = decode(environment, dict[str, str | None]) if environment.kind == "mapping" else {}
    return Host(
        name,
        roles,
        decode(key if hostname.kind == "nothing" else hostname, _Hostname),
        name,
        decode(command, list[str]) if command.kind == "list" else [],
        {variable: value for variable, value in variables.items() if value is not None},
    )
