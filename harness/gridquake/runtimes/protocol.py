"""What a runtime is handed, and what it must do."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from gridquake.history.events import Aspect
from gridquake.history.recorder import Recorder
from gridquake.scenario.catalogue import Primitive
from gridquake.scenario.topology import Topology

Progress = Callable[[str], None]
# What `sim` runs as a host's first process.
Boot = Callable[[Any], Coroutine[Any, Any, int]]


class HarnessError(Exception):
    """The harness or the test machine failed. It says nothing about the scheduler."""


class Unavailable(HarnessError):
    """This machine lacks what the runtime needs."""


@dataclass(frozen=True)
class Deployment:
    topology: Topology
    # For each host: its daemons, each with a pattern that finds it among command lines.
    daemons: dict[str, dict[str, str]]
    # Set on every host.
    environment: dict[str, str]
    log_paths: list[str] = field(default_factory=list)
    boot: Boot | None = None
    seed: int = 0
    # In `sim`: messages between hosts come late, twice and out of order.
    rough_network: bool = False


@dataclass(frozen=True)
class Fault:
    id: int
    primitive: Primitive
    hosts: list[str]
    peers: list[str]
    daemon: str | None
    delay_s: float

    def pairs(self) -> list[tuple[str, str]]:
        """Every direction between a host and a peer."""
        one_way = [(host, peer) for host in self.hosts for peer in self.peers if host != peer]
        return list(dict.fromkeys([*one_way, *((peer, host) for host, peer in one_way)]))

    def routes(self, topology: Topology) -> list[tuple[str, str, int]]:
        pairs = set(self.pairs())
        return [route for route in topology.routes() if route[:2] in pairs]


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Runtime(Protocol):
    """One cluster."""

    sees: ClassVar[tuple[Aspect, ...]]
    max_hosts: ClassVar[int]
    # Whether time passes by itself, and commands can be run on hosts.
    is_real: ClassVar[bool]

    def __init__(self, deployment: Deployment, progress: Progress) -> None: ...

    @staticmethod
    def new_event_loop() -> asyncio.AbstractEventLoop: ...

    @staticmethod
    def check_available() -> None:
        """Raises Unavailable."""

    async def start(self) -> None: ...

    async def watch(self, recorder: Recorder, tick_s: float) -> None:
        """Records what it sees until it is cancelled, and vouches for that at each tick."""

    async def stop(self, logs: Path | None) -> None:
        """Saves the hosts' logs and removes everything, even after a failed start."""

    def ip(self, host: str) -> str: ...

    def endpoint(self, host: str, port: int) -> str:
        """Where the harness reaches a host's port. No network fault touches this way in."""

    async def execute(self, host: str, argv: Sequence[str], environment: Mapping[str, str], user: str) -> Output: ...

    async def boot(self, host: str) -> None:
        """Starts a host's first process again, after it has exited."""

    async def tell(self, jobs: Iterable[str]) -> None:
        """Tells these jobs to finish, wherever and whenever they run."""

    async def inject(self, fault: Fault) -> bool:
        """Returns whether the fault was seen to take effect."""

    async def heal(self, fault: Fault) -> None: ...
