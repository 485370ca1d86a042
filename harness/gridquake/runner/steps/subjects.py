"""What a step watches: jobs as the scheduler sees them, jobs as their witnesses do, or hosts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from gridquake.invariants.world import World
from gridquake.planning.layout import Member
from gridquake.planning.plan import Plan
from gridquake.scenario import steps


@dataclass(frozen=True)
class Subject:
    name: str
    title: str
    state: Callable[[], str]
    # Whether the witness bears the state out. The scheduler's word may come a moment before its record.
    borne_out: Callable[[], bool] = lambda: True
    # Whether only a `finish` step ends it.
    waits_to_be_told: bool = False
    is_a_host: bool = False

    def is_in(self, states: list[str]) -> bool:
        return self.state() in states and self.borne_out()


def subjects_of(step: steps.Watch, plan: Plan, world: World) -> list[Subject]:
    def process_state(job: str) -> str:
        return world.job(job).process_state or "unstarted"

    def host_state(host: str) -> str:
        return "up" if world.daemons.is_up(host) else "down"

    if step.job:
        return [_job(member, world) for member in plan.members(step, "job", step.job)]
    if step.witness:
        names = [member.name for member in plan.members(step, "witness", step.witness)]
        return [Subject(name, f"the process of job {name}", partial(process_state, name)) for name in names]
    hosts = plan.hosts(step, "host", step.host)
    return [Subject(host, f"host {host}", partial(host_state, host), is_a_host=True) for host in hosts]


def _job(member: Member, world: World) -> Subject:
    job, payload = world.job(member.name), member.request.payload

    def borne_out() -> bool:
        if payload.unwitnessed or job.state not in ("succeeded", "running"):
            return True
        if job.state == "succeeded":
            return job.exit_code is not None
        return job.process_state == "running" and job.starts >= job.spans

    waits_to_be_told = payload.waits in ("until-told", "stubbornly")
    return Subject(job.name, f"job {job.name}", lambda: job.state or "unlisted", borne_out, waits_to_be_told)
