"""The interface of an adapter. A request that gets no answer raises OSError. The runner sets the deadlines."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, NamedTuple

from gridquake.history.events import Aspect, Event, HostSelector, HostVerb, JobSelector, JobVerb
from gridquake.runtimes.protocol import Boot, HarnessError, Runtime
from gridquake.scenario.catalogue import Payload
from gridquake.scenario.topology import Topology
from gridquake.scenario.yaml_file import Model
from gridquake.schedulers.file import SchedulerFile


@dataclass(frozen=True)
class JobRequest:
    name: str
    count: int
    payload: Payload
    user: str
    host: str | None
    # The jobs to wait for, by the scheduler's own ids.
    after: list[str]
    rerun: bool
    options: list[str]
    traits: list[str] = field(default_factory=list)
    spans: int = 1

    def job_name(self, index: str) -> str:
        """Returns the name of one job. `index` is a number, or the scheduler's placeholder for a number."""
        return _job_name(self.name, self.count, index)

    def job_names(self) -> list[str]:
        return job_names(self.name, self.count)


def job_names(submission: str, count: int) -> list[str]:
    return [_job_name(submission, count, str(index)) for index in range(count)]


def _job_name(submission: str, count: int, index: str) -> str:
    return submission if count == 1 else f"{submission}.{index}"


class Receipt(NamedTuple):
    cluster: str
    ids: list[str]


class Probe(NamedTuple):
    daemon: str
    host: str
    request: str
    send: Callable[[], Awaitable[object]]


class Scheduler(ABC):
    """An adapter must have the abstract methods. Each other method is needed only for a capability."""

    # What `sim` runs on each host. None if the scheduler exists only as real programs.
    boot: ClassVar[Boot | None] = None
    # For an installed adapter: a folder that makes its entry point's name a scheduler's name too.
    folder: ClassVar[Path | None] = None

    def __init__(self, file: SchedulerFile, topology: Topology, runtime: Runtime) -> None:
        self.file = file
        self.topology = topology
        self.runtime = runtime

    @classmethod
    def sees(cls, file: SchedulerFile) -> tuple[Aspect, ...]:
        """Returns the aspects that `look` reports completely."""
        return ("jobs",)

    @classmethod
    def capabilities(cls, file: SchedulerFile) -> set[str]:
        """Returns what the scheduler can do, such as `cancel by job`, `drain by name`, `slots` and `placement`."""
        return set(file.capabilities)

    @classmethod
    def has_user(cls, file: SchedulerFile, user: str) -> bool:
        return not file.users or user in file.users

    @classmethod  # noqa: B027
    def check_file(cls, file: SchedulerFile) -> None:
        """Calls `file.fail` if the file lacks something that the adapter needs."""

    @classmethod  # noqa: B027
    def check_environment(cls, environment: dict[str, str]) -> None:
        """Raises ValueError if the adapter can tell that a setting is wrong."""

    @classmethod
    def check_settings(cls, file: SchedulerFile, source: Model, key: str, settings: dict[str, str]) -> None:
        """Checks the settings one at a time, so that an error names the line of the wrong setting."""
        seen = set()
        for name, value in settings.items():
            if name.upper() in seen:
                source.fail(key, f"the setting {name} is given twice, as capitals make no difference", name)
            seen.add(name.upper())
            try:
                cls.check_environment(file.variables({name: value}))
            except ValueError as error:
                source.fail(key, f"bad config: {error}", name)

    @classmethod  # noqa: B027
    def check_options(cls, options: list[str]) -> None:
        """Raises ValueError if the adapter can tell that a submit option is wrong."""

    @abstractmethod
    async def submit(self, request: JobRequest) -> Receipt: ...

    @abstractmethod
    async def look(self) -> list[Event]:
        """Returns what has changed in the scheduler's own view since the last look."""

    async def check_ready(self) -> None:
        """Raises Refusal until every host has joined."""
        await self.look()

    async def closed_hosts(self) -> list[str]:
        """Returns the names of the hosts that are out of service until an admin acts."""
        return []

    async def status(self) -> None:
        """Asks for the jobs' states as a user would. This does not change what the next `look` reports."""
        raise NotImplementedError

    async def setting(self, name: str) -> str:
        raise HarnessError(f"{type(self).__name__} cannot read settings")

    async def slots(self, host: str) -> int:
        raise NotImplementedError

    async def version(self, daemon: str, host: str) -> str | None:
        return None

    async def control_jobs(self, verb: JobVerb, by: JobSelector, target: str, user: str) -> str:
        """Returns the acknowledgement's text. By `list`, the target is ids with spaces between; by `query`, one id."""
        raise NotImplementedError

    async def control_host(self, verb: HostVerb, by: HostSelector, host: str) -> str:
        raise NotImplementedError

    async def depend(self, job: str, after: list[str], user: str) -> str:
        raise NotImplementedError

    def probes(self) -> list[Probe]:
        return []

    async def close(self) -> None:  # noqa: B027
        """Closes whatever the adapter holds open."""
