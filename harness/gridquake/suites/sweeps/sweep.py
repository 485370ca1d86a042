"""The parts that all sweeps share. A sweep's steps have the same form and get the same checks as a file's steps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from gridquake.scenario.model import Case, Needs, Scenario
from gridquake.scenario.steps import decode_steps
from gridquake.scenario.yaml_file import node_of
from gridquake.schedulers.folder import Folder

Steps = Iterator[dict[str, object]]
HOST = "agent-1"


class Sweep(ABC):
    name: ClassVar[str]
    description: ClassVar[str]
    tests: ClassVar[tuple[str, ...]]

    def __init__(self, folder: Folder) -> None:
        self.file = folder.file
        self.topology = folder.topology

    @abstractmethod
    def cases(self) -> Iterable[Case]: ...

    @abstractmethod
    def steps(self, case: Case) -> Steps: ...

    def scenario(self, case: Case) -> Scenario:
        # Whatever has happened to the jobs, the cluster must still run a new job afterwards.
        written = [*self.steps(case), step("settle"), *run_to_the_end("bystander")]
        needs = Needs(description=self.description, tests=list(self.tests), agents=2)
        return Scenario(self.name, needs, decode_steps(node_of(written).items()), case, built_in=True)


def step(verb: str, **arguments: object) -> dict[str, object]:
    return {verb: arguments}


def heal_after(duration: str) -> list[dict[str, object]]:
    return [step("pause", for_=duration), step("heal")]


def host_for(role: str) -> str:
    """Returns the host of this role that a sweep's jobs depend on."""
    return f"{role}-1"


def run_to_the_end(job: str, **how: object) -> Steps:
    yield step("submit", as_=job, payload="succeed", **how)
    yield step("wait", job=job, is_="succeeded")


def fill_the_host() -> Steps:
    yield step("submit", as_="filler", user="carol", host=HOST, count="size.slots")
    yield step("wait", job="filler", is_="running")


def jobs_in_state(state: str, jobs: dict[str, str], **how: object) -> Steps:
    """Yields the steps that bring jobs into a state. `jobs` maps each job's name to its user.

    Queued and held jobs wait behind a job named `filler`.
    """
    if state in ("queued", "held"):
        yield from fill_the_host()
    for job, user in jobs.items():
        yield step("submit", as_=job, user=user, host=HOST, **how)
    yield step("wait", job=list(jobs), is_="queued" if state in ("queued", "held") else "running")
    if verb := {"suspended": "suspend", "held": "hold", "succeeded": "finish"}.get(state):
        yield from (step(verb, job=job) for job in jobs)
        yield step("wait", job=list(jobs), is_=state)
    if state == "suspended":
        yield step("wait", witness=list(jobs), is_="stopped")


def let_go(state: str, jobs: Iterable[str]) -> Steps:
    """Yields the steps that let the jobs of `jobs_in_state` run to their end, if the jobs still can."""
    if verb := {"suspended": "continue", "held": "release"}.get(state):
        yield from (step(verb, job=job, may_fail=True) for job in jobs)
    yield step("finish", job=[*jobs, *(["filler"] if state in ("queued", "held") else [])])
