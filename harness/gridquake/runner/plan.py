"""Checks a test's needs and steps against the cluster that it will get, and resolves the names in them.

A mistake raises InputError. What the scheduler or the runtime cannot do is listed in `lacking`.
"""

import re
from typing import NamedTuple

from gridquake.history.errors import unknown
from gridquake.history.events import Aspect
from gridquake.invariants import INVARIANTS
from gridquake.runner.setup import Setup
from gridquake.runtimes.protocol import Deployment, Fault
from gridquake.scenario import catalogue, steps
from gridquake.scenario.model import Needs
from gridquake.scenario.yaml_file import Model
from gridquake.schedulers.protocol import JobRequest
from gridquake.schedulers.reference import BUILD_VARIABLE

# These end up in file names, witnesses' records and submit files.
_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}")


class Member(NamedTuple):
    """One job of a submission."""

    request: JobRequest
    position: int

    @property
    def name(self) -> str:
        return self.request.job_name(str(self.position))


class Plan:
    def __init__(self, setup: Setup, needs: Needs) -> None:
        self.setup = setup
        self.tests = needs.tests
        self.lacking: list[str] = []
        self.requests: dict[str, JobRequest] = {}
        self._file = setup.folder.file
        self._capabilities = setup.adapter.capabilities(self._file)
        self._labels: set[str] = set()
        if not (setup.runtime_type.is_real or setup.adapter.boot):
            self.lacking.append(f"{setup.scheduler} cannot run in virtual time")
        if needs.agents > (most := setup.hosts or setup.runtime_type.max_hosts):
            self.lacking.append(f"it needs {needs.agents} agents, and can have only {most}")
        wanted = setup.hosts or len(setup.folder.topology.with_role("agent"))
        if needs.agents > 100_000:
            needs.fail("agents", "more than the limit of 100000")
        self.topology = setup.folder.topology.with_agents(max(wanted, needs.agents))
        self._environment = self._configure(needs)
        self._check_tests(needs)

    def deployment(self) -> Deployment:
        setup, daemons = self.setup, self._file.daemons
        patterns = {
            name: {daemon: its.process.regex.pattern for daemon, its in daemons.items() if its.role in host.roles}
            for name, host in self.topology.hosts.items()
        }
        build = setup.defect or setup.variant
        environment = self._environment | ({BUILD_VARIABLE: build} if build else {})
        logs, boot = self._file.logs, setup.adapter.boot
        return Deployment(self.topology, patterns, environment, logs, boot, setup.seed, setup.rough_network)

    def add(self, step: steps.Step) -> None:
        match step:
            case steps.Submit():
                self._add_submit(step)
            case steps.Watch():
                self.members(step, "job", step.job)
                self.hosts(step, "host", step.host)
                self._witnessed(step, "witness", step.witness)
            case steps.Finish():
                self._witnessed(step, "job", step.job)
            case steps.ControlJob():
                self.members(step, "job", [step.job])
                self._require(step.verb)
            case steps.ControlHost():
                self.host(step, step.host, roles=("agent",))
                self._require(step.verb)
            case steps.Inject():
                self._add_fault(step)
            case steps.Heal() if step.fault != "all" and step.fault not in self._labels:
                step.fail("fault", unknown("fault", step.fault, [*sorted(self._labels), "all"]))
            case steps.Run():
                self.host(step, step.host)
                if not self.setup.runtime_type.is_real:
                    self.lacking.append(f"the {self.setup.runtime} runtime cannot run commands on hosts")

    def members(self, step: Model, key: str, names: list[str]) -> list[Member]:
        """A name is a whole submission's, or one job's of an array, as in `many.3`."""
        members = []
        for name in names:
            group, dot, index = name.partition(".")
            if group not in self.requests:
                step.fail(key, unknown("job", group, self.requests))
            request = self.requests[group]
            if dot and not (re.fullmatch("[0-9]{1,6}", index) and int(index) < request.count):
                step.fail(key, f"there is no job {name!r}; the indexes of {group} are 0 to {request.count - 1}")
            members += [Member(request, position) for position in ([int(index)] if dot else range(request.count))]
        return members

    def hosts(self, step: Model, key: str, names_or_roles: list[str]) -> list[str]:
        for name in names_or_roles:
            if not self.topology.select(name):
                known = dict.fromkeys([*list(self.topology.hosts)[:20], *self.topology.roles()])
                step.fail(key, unknown("host or role", name, known))
        return list(dict.fromkeys(host for name in names_or_roles for host in self.topology.select(name)))

    def host(self, step: Model, name_or_role: str, roles: tuple[str, ...] = ()) -> str:
        first, *others = self.hosts(step, "host", [name_or_role])
        if others:
            step.fail("host", f"several hosts have the role {name_or_role}; name one, such as {first}")
        if roles and set(roles).isdisjoint(self.topology.hosts[first].roles):
            step.fail("host", f"{first} does not have the role {' or '.join(roles)}")
        return first

    def fault(self, step: steps.Inject, number: int) -> Fault:
        named, hosts = catalogue.faults()[step.name], self.hosts(step, "on", step.on)
        peers = self.hosts(step, "peers", step.peers) or list(self.topology.hosts)
        return Fault(number, named.primitive, hosts, peers, step.daemon, named.delay.seconds)

    def _configure(self, needs: Needs) -> dict[str, str]:
        if needs.config and self._file.config_prefix is None:
            self.lacking.append(f"{self.setup.scheduler} has no config_prefix, so it cannot be configured")
            return {}
        environment = {f"{self._file.config_prefix}{key.upper()}": value for key, value in needs.config.items()}
        try:
            self.setup.adapter.check_environment(environment)
        except ValueError as error:
            needs.fail("config", f"bad config: {error}")
        return environment

    def _check_tests(self, needs: Needs) -> None:
        setup = self.setup
        seen: list[Aspect] = ["commands", "faults", *setup.runtime_type.sees, *setup.adapter.sees]
        if "probes" in self._capabilities:
            seen.append("replies")
        for name in needs.tests:
            if name not in INVARIANTS:
                needs.fail("tests", unknown("invariant", name, INVARIANTS))
            if unseen := INVARIANTS[name].lacking(seen):
                where = f"{setup.scheduler} in {setup.runtime}"
                self.lacking.append(f"{name} needs a record of {' and '.join(unseen)}, which {where} does not give")
            for limit in INVARIANTS[name].limits:
                if limit in self._file.promises and self._file.promises[limit].value == "none":
                    self.lacking.append(f"{name} needs a {limit}, and {setup.scheduler} promises none")

    def _add_submit(self, step: steps.Submit) -> None:
        for key, name in (("as", step.as_), ("user", step.user)):
            if not _NAME.fullmatch(name):
                step.fail(key, f"{name!r} is no valid name: use up to 64 ASCII letters, digits, `-` and `_`")
        if step.as_ in self.requests:
            step.fail("as", f"an earlier job already has the name {step.as_!r}")
        if step.payload not in catalogue.payloads():
            step.fail("payload", unknown("payload", step.payload, catalogue.payloads()))
        try:
            self.setup.adapter.check_options(step.options)
        except ValueError as error:
            step.fail("options", str(error))
        self.members(step, "after", step.after)
        host = self.host(step, step.host, roles=("agent", "submit")) if step.host else None
        for capability, used in (
            ("placement", host),
            ("dependencies", step.after),
            ("no-rerun", not step.rerun),
        ):
            if used:
                self._require(capability)
        size, file = step.count.size, self._file
        unmapped = [f"trait {trait}" for trait in step.traits if trait not in file.traits]
        unmapped += [f"size {size}"] if size and size not in file.sizes else []
        self.lacking += [f"{self.setup.scheduler} does not map the {what}" for what in unmapped]
        # With an unmapped size the test will not run, but its later steps are still checked: allow any index.
        count = file.sizes.get(size, 100_000) if size else step.count.number
        options = [*(option for trait in step.traits for option in file.traits.get(trait, [])), *step.options]
        payload = catalogue.payloads()[step.payload]
        self.requests[step.as_] = JobRequest(step.as_, count, payload, step.user, host, [], step.rerun, options)

    def _add_fault(self, step: steps.Inject) -> None:
        if step.name not in catalogue.faults():
            step.fail("name", unknown("fault", step.name, catalogue.faults()))
        fault = self.fault(step, 0)
        if not fault.hosts:
            step.fail("on", "name at least one host or role")
        if fault.primitive == "kill" and step.peers:
            step.fail("peers", f"{step.name} takes no peers")
        if fault.primitive != "kill" and step.daemon:
            step.fail("daemon", f"{step.name} takes no daemon")
        if fault.primitive != "kill" and not fault.pairs():
            step.fail("peers", "a host has no link to itself")
        for host in fault.hosts if step.daemon else ():
            there = [name for name, its in self._file.daemons.items() if its.role in self.topology.hosts[host].roles]
            if step.daemon not in there:
                step.fail("daemon", f"on {host}: {unknown('daemon', str(step.daemon), there)}")
        if fault.primitive in catalogue.PROXY_PRIMITIVES and not fault.routes(self.topology):
            self.lacking.append(f"{step.name} needs a link between those hosts in the topology's `links`")
        self._labels.add(step.as_ or step.name)

    def _witnessed(self, step: Model, key: str, names: list[str]) -> None:
        for member in self.members(step, key, names):
            if member.request.payload.unwitnessed:
                step.fail(key, f"the payload of {member.request.name} has no witness")

    def _require(self, capability: str) -> None:
        if capability not in self._capabilities:
            self.lacking.append(f"{self.setup.scheduler} lacks the capability `{capability}`")
