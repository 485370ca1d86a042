"""The things that a step can watch: a job as the scheduler shows it, a job's process, or a host."""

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
    # Whether the job's witness confirms the state. The scheduler may show a state a moment before the witness does.
    is_confirmed: Callable[[], bool] = lambda: True
    # Whether only a `finish` step ends the job.
    waits_to_be_told: bool = False
    is_a_host: bool = False

    def is_in(self, states: list[str]) -> bool:
        return self.state() in states and self.is_confirmed()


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

    def is_confirmed() -> bool:
        if payload.unwitnessed or job.state not in ("succeeded", "running"):
            return True
        if job.state == "succeeded":
            return job.exit_code is not None
        return job.process_state == "running" and job.starts >= job.spans

    waits_to_be_told = payload.waits in ("until-told", "stubbornly")
    return Subject(job.name, f"job {job.name}", lambda: job.state or "unlisted", is_confirmed, waits_to_be_told)
