"""The options of a load run, which are checked before anything starts."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from gridquake.figures.thresholds import RECOVERY, Threshold, is_a_rate
from gridquake.history.errors import InputError, unknown
from gridquake.history.events import HostVerb
from gridquake.history.jsonl import LoadAims, Replay
from gridquake.logs.traces import Traced
from gridquake.planning.plan import Plan
from gridquake.scenario import steps
from gridquake.scenario.amounts import Duration
from gridquake.scenario.faults import find_fault, parts_of
from gridquake.scenario.model import Needs, Scenario

# Each kind of user, with its default share of all users.
KINDS = {"submitter": 4, "poller": 2, "array": 1, "chain": 1, "canceller": 1, "admin": 1}
_RAMP_THRESHOLDS = ["command.p99=promise.reply_time", "start.p95=promise.start_time"]
_MOST_USERS, _MOST_WORKERS, _MOST_RATE = 1000, 64, 100_000
_HOST_NAME = re.compile(r"[A-Za-z0-9.-]+")


@dataclass(kw_only=True)
class Load:
    # None means that the run lasts as long as the user's own locust runs.
    time_s: float | None
    users: int
    workers: int = 0
    mix: dict[str, int] = field(default_factory=dict)
    rate: float | None = None
    is_ramp: bool = False
    trace: list[Traced] = field(default_factory=list)
    replay: Replay | None = None
    job_time_s: float = 0
    most_jobs: int | None = None
    fault: str | None = None
    on: str | None = None
    thresholds: list[str] = field(default_factory=list)
    # The socket on which to wait for a locust that the user has started.
    socket: Path | None = None

    def __post_init__(self) -> None:
        thresholds = [*map(Threshold.parse, self.thresholds)]
        self._figures = figures = {threshold.figure for threshold in thresholds}
        for text, threshold in zip(self.thresholds, thresholds, strict=True):
            if threshold.cannot_be_broken:
                raise InputError(f"no run could break the threshold {text}")
            if self._is_out_of_reach(threshold):
                raise InputError(f"no scheduler could keep the threshold {text} at this --rate and --job-time")
        for kind in self.mix.keys() - KINDS.keys():
            raise InputError(f"--mix: {unknown('kind of user', kind, KINDS)}")
        for is_wrong, why in (
            (
                self.trace and (self.rate or self.is_ramp or self.mix),
                "a trace has its own jobs and pace, so leave out --rate, --ramp and --mix",
            ),
            (self.trace and self.job_time_s, "a trace has its own run times, so leave out --job-time"),
            (self.is_ramp and self.fault, "choose a ramp or a fault, not both"),
            (
                self.is_ramp and figures & {"submits", "finished"},
                "a ramp finds the rate, so no threshold may set a rate",
            ),
            (self.on and not self.fault, "--on is for --fault; give both options"),
            (RECOVERY in figures and not self.fault, "a threshold for recovery needs --fault"),
            (self.time_s is not None and self.time_s < 1, "give a time of 1s or more"),
            (self.rate is not None and not 0 < self.rate <= _MOST_RATE, f"give a rate above 0, up to {_MOST_RATE}"),
            (self.users > _MOST_USERS, f"more than the limit of {_MOST_USERS} users"),
            (self.workers > _MOST_WORKERS, f"more than the limit of {_MOST_WORKERS} workers"),
            (len(self.mix) > self.users, "there are more kinds of user in the mix than users"),
            (list(self.mix) == ["admin"], "an admin alone submits no job"),
        ):
            if is_wrong:
                raise InputError(why)

    def _is_out_of_reach(self, threshold: Threshold) -> bool:
        """Returns whether no scheduler could keep the threshold. This cannot be known for a user's own locustfile."""
        bound, kinds = threshold.bound, self.mix or KINDS
        if self.socket:
            return False
        if isinstance(bound, Duration):
            return threshold.figure.startswith("finish.") and not bound.promise and bound.seconds < self.job_time_s
        is_one_job_a_turn = not kinds.keys() & {"array", "chain"}
        return bool(is_a_rate(threshold.figure) and is_one_job_a_turn and self.rate and bound > self.rate)

    @property
    def is_paced(self) -> bool:
        return bool(self.rate or self.is_ramp or self.trace)

    def scenario(self) -> Scenario:
        thresholds = self.thresholds or (_RAMP_THRESHOLDS if self.is_ramp else [])
        # A ramp needs a threshold on failures. Refusals are quick, so a scheduler that refuses work would hold any
        # rate.
        is_unguarded = self.is_ramp and "failed" not in self._figures
        aims = LoadAims([*thresholds, *["failed=1%"] * is_unguarded], self.is_ramp, self.replay)
        case = {"kind": "ramp"} if self.is_ramp else {"fault": Path(self.fault).stem} if self.fault else {}
        needs = Needs(tests=["no-lost-job"], faults=[self.fault] if self.fault else [])
        return Scenario("load", needs, case=case, load=aims)

    def fault_step(self) -> steps.Inject:
        """Returns the step that makes the fault. The fault ends with the step only if its kind ends by itself."""
        assert self.fault
        step = steps.Inject(name=self.fault)
        parts = parts_of(named := find_fault(step, "name", self.fault))
        step.on = [self.on or ("agent-1" if parts[0].nature.is_between_hosts else "queue")]
        is_brief = all(how.nature.is_momentary and not how.every for how in parts)
        step.for_ = Duration(0) if is_brief and not named.lasts else None
        return step

    def max_jobs(self, plan: Plan, slots: int) -> int:
        return self.most_jobs or (plan.setup.site.max_jobs if plan.setup.site else max(100, 4 * slots))

    def drainable(self, plan: Plan) -> list[str]:
        site, hosts = plan.setup.site, plan.topology.hosts
        return [it for it in plan.topology.with_role("agent") if not site or hosts[it].hostname in site.allow.admin]

    def against_polling(self, plan: Plan) -> str:
        if plan.shared:
            return "pollers would exceed the site's poll_every, and the site is not `dedicated`"
        return "" if plan.can("status") else f"{plan.setup.scheduler} lacks the capability `status`"


def host_order(plan: Plan, verb: HostVerb, host: str) -> steps.ControlHost:
    """Returns an admin's command for a host.

    The command uses the host's address if the name is not a valid host name, such as `agent_3`. A scheduler may not
    know a host by such a name.
    """
    step = steps.with_verb(steps.ControlHost(host=host, may_fail=True), verb)
    command = plan.setup.folder.file.commands.get(verb)
    takes_address = plan.can(f"{verb} by address") and not (command and "address" in command.refuses)
    # A site's file gives the names that the site's scheduler knows.
    has_invalid_name = not (
        plan.setup.site or _HOST_NAME.fullmatch(plan.topology.hosts[plan.host(step, host)].hostname)
    )
    step.by = "address" if has_invalid_name and takes_address else "name"
    return step
