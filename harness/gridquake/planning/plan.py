"""Checks a test's needs and steps against the test's cluster, and resolves the names in the steps.

A mistake raises InputError. What the scheduler or the runtime cannot do is listed in `lacking`.
"""

from collections.abc import Collection

from gridquake.history.errors import closest, unknown
from gridquake.history.promises import LIMITS
from gridquake.history.secrets import learn_secrets
from gridquake.invariants import INVARIANTS
from gridquake.planning import pack_rules
from gridquake.planning.configuration import Configuration
from gridquake.planning.fault_plan import FaultPlan
from gridquake.planning.job_request import job_request
from gridquake.planning.layout import Layout, NoSuchHost
from gridquake.planning.setup import Setup
from gridquake.planning.site_rules import objections
from gridquake.runtimes.protocol import Deployment
from gridquake.scenario import catalogue, steps
from gridquake.scenario.amounts import MAX_COUNT, Duration
from gridquake.scenario.model import Needs, Scenario
from gridquake.scenario.yaml_file import Model
from gridquake.schedulers.reference import DEFECTS

MAX_JOBS = 1_000_000


class Plan(Layout):
    def __init__(self, setup: Setup, needs: Needs) -> None:
        super().__init__(setup, needs)
        self.known = setup.known
        self.tests = needs.tests
        self._labels: set[str] = set()
        self._submitted = 0
        if not (setup.runtime_type.is_real or setup.adapter.boot):
            self.lacking.append(f"{setup.scheduler} cannot run in virtual time")
        elif setup.adapter.boot and setup.folder.changes_image and setup.runtime != "docker":
            self.lacking.append(f"{setup.scheduler} has an image of its own, which {setup.runtime} would not test")
        if setup.defect and DEFECTS[setup.defect].has_real_cost and not setup.runtime_type.is_real:
            self.lacking.append(
                f"{setup.defect} costs real memory or processor time, which virtual time does not count"
            )
        if needs.config and (setup.site or self._file.config_prefix is None):
            why = "the site is running already" if setup.site else "its folder has no config_prefix"
            self.lacking.append(f"{setup.scheduler} cannot be configured: {why}")
        if setup.runtime == "local" and not self._file.local:
            self.lacking.append(f"{setup.scheduler} does not say, under `local`, how to start its hosts as processes")
        self.configuration = Configuration(setup, self.topology, needs)
        self._check_tests(needs)
        self._require_mapped(needs, "traits", "trait", needs.traits, self._file.traits)

    def check_topology(self) -> None:
        """Raises InputError for a mistake in the Compose file. The check is slow, so call it only before a run."""
        if not self.lacking:
            self.setup.runtime_type.check_topology(self.topology)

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
        """Adds what the step's traits or fault need to the cluster's set-up.

        Call this for all the steps of a file before the first step is added.
        """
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

    def _check_observable(self, step: steps.Wait | steps.When | steps.Expect) -> None:
        states = step.stays if isinstance(step, steps.Expect) else step.is_
        # A witness shows that its job has started or has ended by itself. A witness cannot show that the job is
        # stopped, or that the job still exists.
        unwitnessable = "stopped" in states or (isinstance(step, steps.Expect) and "running" in states)
        for aspect, needed in (("daemons", step.host), ("processes", step.witness and unwitnessable)):
            if needed and aspect not in self.seen:
                self.lacking.append(
                    f"the test needs a record of {aspect}, which {self.setup.runtime} does not give here"
                )

    def _check_tests(self, needs: Needs) -> None:
        setup = self.setup
        for name in needs.tests:
            if name not in INVARIANTS:
                own = (
                    ""
                    if closest(name, INVARIANTS)
                    else ". For an invariant of your own, name its file in [tool.gridquake], as `invariants`"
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
            self.lacking.append(f"job {step.as_} needs {step.spans} agents that the test may use")
        if not host and self.setup.site and "local" not in step.traits and agents:
            # The job goes to one of the site's named hosts, because only those hosts are watched and may be used.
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
        # With an unmapped size the test will not run. Its later steps are still checked, so any index is allowed.
        count = file.sizes.get(size, MAX_COUNT) if size else step.count.number
        self._submitted += 0 if self.lacking or self.setup.under_load else count
        if self._submitted > MAX_JOBS:
            step.fail("count", f"more than the limit of {MAX_JOBS:,} jobs in one run")
        self.requests[step.as_] = request = job_request(step, file, count, host)
        if request.payload.ending == "out-of-memory" and not self.setup.runtime_type.is_confined:
            self.lacking.append("a job that uses up all memory needs a container to run in")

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
        """Makes the test `unsupported` if this scheduler does not map a name, which another scheduler may map.

        A name that looks like a typing mistake raises InputError, so that the test is not skipped by accident.
        """
        for name in (name for name in names if name not in mapped):
            if closest(name, mapped, likeness=0.8):
                source.fail(key, unknown(kind, name, mapped), name)
            self.lacking.append(f"{self.setup.scheduler} does not map the {kind} {name}")

    def _require_promised(self, duration: Duration | None, *, is_judged: bool) -> None:
        """Makes the test `unsupported` if the duration needs a promise that the scheduler does not make.

        A default value is good enough to pace a run, but not to report a violation.
        """
        if duration and (name := duration.promise):
            rule, has_default = self._file.promises.get(name), LIMITS[name].default is not None
            is_none = rule.value == "none" if rule else not has_default
            if is_none and (is_judged or not has_default):
                self.lacking.append(f"the test needs a {name}, and {self.setup.scheduler} promises none")

    def _require(self, capability: str) -> None:
        if not self.can(capability):
            self.lacking.append(f"{self.setup.scheduler} lacks the capability `{capability}`")


def plan_for(setup: Setup, scenario: Scenario) -> Plan:
    # The secrets are learnt again, because the run may be in a different process from the one that chose the setup.
    setup.learn_secrets()
    learn_secrets(scenario.needs.config)
    return Plan(setup, scenario.needs)


def check_scenario(setup: Setup, scenario: Scenario) -> Plan:
    """Finds every mistake that can be found without a cluster."""
    plan = plan_for(setup, scenario)
    try:
        for step in scenario.steps:
            plan.add(step)
    except NoSuchHost as error:
        if not scenario.built_in:
            raise
        plan.lacking.append(error.lacking)
    return plan
