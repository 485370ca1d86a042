"""Checks a test's needs and steps against the cluster that it will get, and resolves the names in them.

A mistake raises InputError. What the scheduler or the runtime cannot do is listed in `lacking`.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from random import Random
from typing import NamedTuple

from gridquake.history.errors import closest, unknown
from gridquake.history.events import Aspect, Touched
from gridquake.history.promises import LIMITS
from gridquake.invariants import INVARIANTS
from gridquake.runner import pack_rules
from gridquake.runner.configuration import Configuration
from gridquake.runner.errors import NoSuchHost
from gridquake.runner.fault_plan import FaultPlan
from gridquake.runner.setup import Setup
from gridquake.runner.site_rules import objections
from gridquake.runtimes.protocol import Deployment
from gridquake.scenario import catalogue, steps
from gridquake.scenario.amounts import MAX_COUNT, Duration
from gridquake.scenario.model import Needs
from gridquake.scenario.topology import Topology
from gridquake.scenario.yaml_file import Model
from gridquake.schedulers.protocol import JobRequest
from gridquake.schedulers.reference import DEFECTS

MAX_JOBS = 1_000_000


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
        # Read now, so that a mistake in the file is found before anything starts.
        self.known = setup.known
        self.tests = needs.tests
        self.lacking: list[str] = []
        self.requests: dict[str, JobRequest] = {}
        self._file = setup.folder.file
        self._capabilities = setup.adapter.capabilities(self._file)
        self._labels: set[str] = set()
        self._submitted = 0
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
        if not (setup.runtime_type.is_real or setup.adapter.boot):
            self.lacking.append(f"{setup.scheduler} cannot run in virtual time")
        elif setup.adapter.boot and setup.folder.changes_image and setup.runtime != "docker":
            self.lacking.append(f"{setup.scheduler} has an image of its own, which {setup.runtime} would not test")
        if setup.defect and DEFECTS[setup.defect].has_real_cost and not setup.runtime_type.is_real:
            self.lacking.append(
                f"{setup.defect} costs real memory or processor time, which virtual time does not count"
            )
        if needs.config and (setup.site or self._file.config_prefix is None):
            why = "it is running already" if setup.site else "it has no config_prefix"
            self.lacking.append(f"{setup.scheduler} cannot be configured: {why}")
        if setup.runtime == "local" and not self._file.local:
            self.lacking.append(f"{setup.scheduler} does not say, under `local`, how to start its hosts as processes")
        self.topology = self._with_groups(self._topology_for(needs), needs)
        self.configuration = Configuration(setup, self.topology, needs)
        self._check_tests(needs)
        self._require_mapped(needs, "traits", "trait", needs.traits, self._file.traits)

    def can(self, capability: str) -> bool:
        return capability in self._capabilities

    @property
    def has_own_users(self) -> bool:
        """Whether a command by user reaches that user's jobs of this run, and no others."""
        return self.setup.runtime_type.is_confined or not (self.setup.site or self._file.users)

    def daemons(self, host: str) -> dict[str, str]:
        """Each of the host's daemons, with the pattern that finds it."""
        roles = self.topology.hosts[host].runs_as
        patterns = {name: its.process.regex.pattern for name, its in self._file.daemons.items() if its.role in roles}
        packing = self.topology.hosts[host].pack and self.topology.packing
        return dict.fromkeys(patterns, packing.process.regex.pattern.replace("{host}", host)) if packing else patterns

    def deployment(self) -> Deployment:
        setup, self.configuration.is_fixed = self.setup, True
        return Deployment(
            self.topology,
            {host: self.daemons(host) for host in self.topology.hosts},
            self.configuration.environments(),
            image=setup.folder.image,
            site=setup.site,
            log_paths=self._file.logs,
            primitives=frozenset(self.configuration.primitives),
            spool=self._file.spool,
            older=self.configuration.older_build(),
            boot=setup.adapter.boot,
            seed=setup.seed,
            rough_network=setup.rough_network,
            under_load=setup.under_load,
            local_commands=self._file.local,
        )

    def prepare_for(self, step: steps.Step) -> None:
        """Some traits and faults change the set-up, so a file's steps are all seen here before the first is added."""
        if isinstance(step, steps.Submit):
            host = self.host(step, step.host) if step.host else None
            for trait in step.traits:
                self.configuration.prepare_for(step, trait, host)
        elif isinstance(step, steps.Inject):
            self.configuration.prepare_for_fault(step, "name", step.name)

    def add(self, step: steps.Step) -> None:
        for each in steps.flattened([step]):
            self._add(each)

    def _add(self, step: steps.Step) -> None:
        match step:
            case steps.Submit():
                self._add_submit(step)
            case steps.Wait() | steps.When() | steps.Expect():
                self.named(step, "job", step.job)
                self.hosts(step, "host", step.host)
                self._witnessed(step, "witness", step.witness)
                self._check_observable(step)
            case steps.Finish():
                self._witnessed(step, "job", step.job)
            case steps.ControlJob():
                self.named(step, "job", [step.job])
                self._require(f"{step.verb} by {step.by}")
                if step.by == "user" and not self.has_own_users:
                    self.lacking.append(f"{step.verb} by user would touch jobs that are not ours")
            case steps.Depend():
                self.named(step, "job", [step.job, *step.after])
                self._require("depend")
            case steps.ControlHost():
                self.host(step, step.host, roles=() if step.verb == "reconfigure" else ("agent",))
                self._require(f"{step.verb} by {step.by}")
            case steps.Inject():
                self._add_fault(step)
            case steps.Heal() if step.fault != "all" and step.fault not in self._labels:
                step.fail("fault", unknown("fault", step.fault, [*sorted(self._labels), "all"]))
            case steps.Run():
                self.host(step, step.host)
                self.touched_by(step)
                if not self.setup.runtime_type.is_real:
                    self.lacking.append(f"the {self.setup.runtime} runtime cannot run commands on hosts")
        is_judged = isinstance(step, steps.Expect) or (isinstance(step, steps.Wait) and not step.may_fail)
        self._require_promised(getattr(step, "within", None) or getattr(step, "for_", None), is_judged=is_judged)
        if self.topology.packing:
            self.lacking += pack_rules.objections(self._file, step)
        if self.setup.site:
            self.lacking += objections(self, self.setup.site, step)

    def touched_by(self, step: steps.Run) -> Touched | None:
        """Returns None if the step does not say what it touches."""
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
        """A name is a whole submission's, or one job's of an array, as in `many.3`."""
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
                raise NoSuchHost(name, step.at(key, unknown("host or role", name, known), name))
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
            self.lacking.append(f"it needs a host with the role `backup`, and {setup.scheduler} has none here")
        if setup.site:
            topology = setup.site.topology(topology)
            # With none named, jobs go wherever the scheduler puts them.
            most = len(topology.with_role("agent")) or 1
        elif len(topology.hosts[topology.with_role("agent")[0]].roles) > 1:
            # A copy of it would be a second master, too.
            most = len(topology.with_role("agent"))
            if (setup.hosts or most) != most:
                self.lacking.append("its first agent has other roles too, so the number of hosts is fixed")
        else:
            most = setup.hosts or setup.runtime_type.max_hosts
            topology = topology.with_agents(max(setup.hosts or len(topology.with_role("agent")), needs.agents))
        if needs.agents > most:
            self.lacking.append(f"it needs {needs.agents} agents, and can have only {most}")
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

    def _check_observable(self, step: steps.Wait | steps.When | steps.Expect) -> None:
        states = step.stays if isinstance(step, steps.Expect) else step.is_
        # A witness shows that it has started or ended by itself, but not that it is stopped, or is still there.
        unwitnessable = "stopped" in states or (isinstance(step, steps.Expect) and "running" in states)
        for aspect, needed in (("daemons", step.host), ("processes", step.witness and unwitnessable)):
            if needed and aspect not in self.seen:
                self.lacking.append(f"it needs a record of {aspect}, which {self.setup.runtime} does not give here")

    def _check_tests(self, needs: Needs) -> None:
        setup = self.setup
        for name in needs.tests:
            if name not in INVARIANTS:
                own = (
                    ""
                    if closest(name, INVARIANTS)
                    else ". Name the file of your own in [tool.gridquake], as `invariants`"
                )
                needs.fail("tests", unknown("invariant", name, INVARIANTS) + own, name)
            if unseen := INVARIANTS[name].lacking(self.seen):
                where = f"{setup.scheduler} in {setup.runtime}"
                self.lacking.append(f"{name} needs a record of {' and '.join(unseen)}, which {where} does not give")
            if INVARIANTS[name].needs_sole_use and self.shared:
                self.lacking.append(
                    f"{name} cannot be judged beside other people's jobs, and the site is not `dedicated`"
                )
            for limit in INVARIANTS[name].limits:
                if limit in self._file.promises and self._file.promises[limit].value == "none":
                    self.lacking.append(f"{name} needs a {limit}, and {setup.scheduler} promises none")

    def _add_submit(self, step: steps.Submit) -> None:
        if step.as_ in self.requests:
            step.fail("as", f"an earlier job already has the name {step.as_!r}")
        if step.payload not in catalogue.payloads():
            step.fail("payload", unknown("payload", step.payload, catalogue.payloads()))
        try:
            self.setup.adapter.check_options(step.options)
        except ValueError as error:
            step.fail("options", str(error))
        self.named(step, "after", step.after)
        host = self.host(step, step.host, roles=("agent", "submit")) if step.host else None
        agents = self.topology.with_role("agent")
        if step.spans > 1 and (self.setup.site or step.spans > len(agents)):
            self.lacking.append(f"job {step.as_} needs {step.spans} agents that are ours to use")
        if not host and self.setup.site and "local" not in step.traits and agents:
            # Only the named hosts are watched, and only they are ours to use.
            host = agents[len(self.requests) % len(agents)]
        self.prepare_for(step)
        if not (self.setup.site or self.setup.adapter.has_user(self._file, step.user)):
            self.lacking.append(f"{self.setup.scheduler} has no {step.user} among its `users`")
        for capability, used in (
            ("placement", host),
            ("dependencies", step.after),
            ("no-rerun", not step.rerun),
            ("spanning", step.spans > 1),
        ):
            if used:
                self._require(capability)
        size, file = step.count.size, self._file
        self._require_mapped(step, "traits", "trait", step.traits, file.traits)
        self._require_mapped(step, "count", "size", [size] if size else [], file.sizes)
        # With an unmapped size the test will not run, but its later steps are still checked: allow any index.
        count = file.sizes.get(size, MAX_COUNT) if size else step.count.number
        self._submitted += 0 if self.lacking or self.setup.under_load else count
        if self._submitted > MAX_JOBS:
            step.fail("count", f"more than the limit of {MAX_JOBS:,} jobs in one run")
        traits = [file.traits[trait] for trait in step.traits if trait in file.traits]
        options = [it.strip() for its in (*(trait.options for trait in traits), step.options) for it in its]
        payload = catalogue.payloads()[step.payload]
        if payload.ending == "out-of-memory" and not self.setup.runtime_type.is_confined:
            self.lacking.append("a job that uses up all memory needs a container to hold it")
        if step.lasts:
            if payload.unwitnessed or step.lasts.promise:
                step.fail("lasts", "give a plain duration, such as 2s, and a payload that has a witness")
            if payload.waits in ("stubbornly", "for-ever"):
                step.fail("lasts", f"this would make {step.payload} a payload like any other; take one of the two out")
            payload = payload.lasting(step.lasts.seconds)
        for trait in traits:
            payload = payload if trait.exit_status is None else replace(payload, ending=str(trait.exit_status))
        request = JobRequest(
            step.as_, count, payload, step.user, host, [], step.rerun, options, step.traits, step.spans
        )
        self.requests[step.as_] = request

    def _add_fault(self, step: steps.Inject) -> None:
        self._witnessed(step, "host_of", [step.host_of] if step.host_of else [])
        self.lacking += FaultPlan(self, step).objections()
        self.prepare_for(step)
        self._labels.add(step.as_ or step.name)

    def _witnessed(self, step: Model, key: str, names: list[str]) -> None:
        for request, _ in self.named(step, key, names):
            if request.payload.unwitnessed:
                step.fail(key, f"the payload of {request.name} has no witness", request.name)

    def _require_mapped(self, source: Model, key: str, kind: str, names: list[str], mapped: Collection[str]) -> None:
        """Another scheduler may have it. But a slip must not be skipped as unsupported."""
        for name in (name for name in names if name not in mapped):
            if closest(name, mapped, likeness=0.8):
                source.fail(key, unknown(kind, name, mapped), name)
            self.lacking.append(f"{self.setup.scheduler} does not map the {kind} {name}")

    def _require_promised(self, duration: Duration | None, *, is_judged: bool) -> None:
        """A default will do to pace a run, but not to accuse a scheduler that promises nothing."""
        if duration and (name := duration.promise):
            rule, has_default = self._file.promises.get(name), LIMITS[name].default is not None
            is_none = rule.value == "none" if rule else not has_default
            if is_none and (is_judged or not has_default):
                self.lacking.append(f"it needs a {name}, and {self.setup.scheduler} promises none")

    def _require(self, capability: str) -> None:
        if not self.can(capability):
            self.lacking.append(f"{self.setup.scheduler} lacks the capability `{capability}`")
