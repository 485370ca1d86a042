"""What an adapter must do. A request that gets no answer raises OSError; the runner sets the deadlines."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

from gridquake.history.events import Aspect, Event, HostSelector, HostVerb, JobSelector, JobVerb
from gridquake.runtimes.protocol import Boot, Runtime
from gridquake.scenario.catalogue import Payload
from gridquake.scenario.topology import Topology

if TYPE_CHECKING:
    from gridquake.schedulers.folder import SchedulerFile


class Refusal(Exception):
    """The scheduler said no."""


@dataclass(frozen=True)
class JobRequest:
    name: str
    count: int
    payload: Payload
    user: str
    host: str | None
    # The scheduler's own ids.
    after: list[str]
    rerun: bool
    options: list[str]

    def job_name(self, index: str) -> str:
        """Takes a number, or the scheduler's placeholder for one."""
        return self.name if self.count == 1 else f"{self.name}.{index}"


class Receipt(NamedTuple):
    cluster: str
    ids: list[str]


class Probe(NamedTuple):
    daemon: str
    host: str
    request: str
    send: Callable[[], Awaitable[object]]


class Scheduler(Protocol):
    sees: ClassVar[tuple[Aspect, ...]]
    # What `sim` runs on each host. None if the scheduler exists only as real programs.
    boot: ClassVar[Boot | None]

    def __init__(self, file: "SchedulerFile", topology: Topology, runtime: Runtime) -> None: ...

    @staticmethod
    def capabilities(file: "SchedulerFile") -> set[str]:
        """Its commands, and which of `placement`, `dependencies`, `no-rerun` and `probes` it has."""

    @staticmethod
    def check_environment(environment: dict[str, str]) -> None:
        """Raises ValueError for a setting that it can tell is wrong."""

    @staticmethod
    def check_options(options: list[str]) -> None:
        """Raises ValueError for a submit option that it can tell is wrong."""

    async def check_ready(self) -> None:
        """Raises Refusal until every host has joined."""

    async def setting(self, name: str) -> str: ...

    async def submit(self, request: JobRequest) -> Receipt: ...

    async def control_jobs(self, verb: JobVerb, by: JobSelector, target: str, user: str) -> str:
        """Returns the acknowledgement's text."""

    async def control_host(self, verb: HostVerb, by: HostSelector, host: str) -> str: ...

    async def look(self) -> list[Event]:
        """What has changed in the scheduler's own view since the last look."""

    def probes(self) -> list[Probe]: ...

    async def close(self) -> None: ...
