"""The interface that every runtime implements, and the data that a runtime receives."""

import asyncio
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from gridquake.history.events import Aspect
from gridquake.history.primitives import Primitive
from gridquake.history.recorder import Recorder
from gridquake.scenario.catalogue import Payload
from gridquake.scenario.faults import NamedFault
from gridquake.scenario.site import Site
from gridquake.scenario.topology import Topology

ADMIN = "root"

Progress = Callable[[str], None]
# The program that `sim` runs as a host's first process.
Boot = Callable[[Any], Coroutine[Any, Any, int]]


class HarnessError(Exception):
    """The harness or the test machine failed. This error says nothing about the scheduler."""


class Unavailable(HarnessError):
    """This machine lacks what the runtime needs."""


class CannotMake(HarnessError):
    """This fault cannot be injected on this cluster, which became clear only during the run."""


@dataclass(frozen=True)
class ImageChanges:
    """How a scheduler's folder changes the image of the folder that it extends."""

    # An image to build on, or a folder with a Dockerfile for that image.
    base: str | Path | None = None
    packages: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class OlderBuild:
    """The build that each host runs until the host is upgraded."""

    # None means the image under test.
    image: str | None
    environment: dict[str, str]


@dataclass(frozen=True)
class Deployment:
    topology: Topology
    # For each host: its daemons, each with a pattern that finds it among command lines.
    daemons: dict[str, dict[str, str]]
    # For each host: its environment variables.
    environments: dict[str, dict[str, str]]
    image: ImageChanges = field(default_factory=ImageChanges)
    site: Site | None = None
    log_paths: list[str] = field(default_factory=list)
    # The primitives that the test is known to use. Some primitives change how the hosts are set up.
    primitives: frozenset[Primitive] = frozenset()
    spool: str | None = None
    older: OlderBuild | None = None
    boot: Boot | None = None
    seed: int = 0
    # In `sim`: whether messages between hosts can arrive late, twice or out of order.
    rough_network: bool = False
    under_load: bool = False
    # In `local`: for each role, the shell command that starts a host.
    local_commands: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Fault:
    id: int
    how: NamedFault
    hosts: list[str]
    peers: list[str]
    daemon: str | None

    @property
    def primitive(self) -> Primitive:
        assert self.how.primitive
        return self.how.primitive

    @property
    def has_two_ends(self) -> bool:
        return bool(self.peers) and len({*self.hosts, *self.peers}) > 1

    def strikes(self, caller: str, called: str) -> bool:
        """Returns whether the fault affects the connections that `caller` opens to `called`."""
        hosts, peers = self._sides
        back = not self.how.one_way and called in hosts and caller in peers
        return caller != called and (back or (caller in hosts and called in peers))

    def pairs(self) -> list[tuple[str, str]]:
        return [pair for pair in permutations(dict.fromkeys([*self.hosts, *self.peers]), 2) if self.strikes(*pair)]

    def routes(self, topology: Topology) -> list[tuple[str, str, int]]:
        return [route for route in topology.routes() if self.strikes(*route[:2])]

    @cached_property
    def _sides(self) -> tuple[set[str], set[str]]:
        return set(self.hosts), set(self.peers)


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str


class DaemonStart(NamedTuple):
    """What has happened to a daemon while its cluster starts."""

    daemon: str
    host: str
    # The number of exits that were seen. A process that lives for only a millisecond or two is often missed.
    exits: int
    is_running: bool


@dataclass(frozen=True)
class Call:
    """A shell script to run on a host."""

    host: str
    script: str
    # The script's environment variables.
    values: Mapping[str, str] = field(default_factory=dict)
    # None means the default user.
    user: str | None = None
    arguments: Sequence[str] = ()
    # Whether the script runs repeatedly, as the default user, and leaves no process running.
    polls: bool = False

    def command_line(self, values: Mapping[str, str]) -> str:
        """Returns the shell command for this call. The call's own `values` override the given values."""
        assignments = [f"{name}={shlex.quote(value)}" for name, value in {**values, **self.values}.items()]
        return " ".join([*assignments, shlex.join(["sh", "-c", self.script, "sh", *self.arguments])])


class Runtime(ABC):
    """One cluster. Each subclass provides the hosts in its own way."""

    max_hosts: ClassVar[int]
    # Whether the runtime can exceed `max_hosts` by packing agents, if the scheduler supports packs.
    can_pack: ClassVar[bool] = False
    # Whether the hosts are isolated, so that their programs cannot harm anything outside the cluster.
    is_confined: ClassVar[bool] = True
    # Whether the runtime uses real time and can run commands on its hosts.
    is_real: ClassVar[bool] = True
    # Whether clusters are so slow to start and remove that this should overlap with another cluster's test.
    is_slow_to_make: ClassVar[bool] = False

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        self.deployment = deployment
        self.site = deployment.site
        self.shared = bool(self.site and self.site.is_shared)
        # The secret that a caller must know, if other people can reach the daemons' ports.
        self.secret = ""
        # Each host's image, by name and digest. This is filled in when the cluster has started.
        self.images: dict[str, str] = {}

    @staticmethod
    @abstractmethod
    def sees(site: Site | None) -> tuple[Aspect, ...]: ...

    @classmethod
    @abstractmethod
    def can_make(cls, fault: NamedFault) -> bool: ...

    @staticmethod
    def new_event_loop() -> asyncio.AbstractEventLoop:
        return asyncio.new_event_loop()

    @staticmethod  # noqa: B027
    def check_available() -> None:
        """Raises Unavailable if this machine lacks something that the runtime needs."""

    @staticmethod  # noqa: B027
    def check_topology(topology: Topology) -> None:
        """Raises InputError if the runtime must not start this topology."""

    @staticmethod
    def may_start_early(topology: Topology) -> bool:
        """Returns whether a cluster may start before its run. `is_current` must then notice every later change."""
        return False

    @abstractmethod
    async def start(self) -> None: ...

    async def check_hosts(self) -> None:  # noqa: B027
        """Raises HarnessError if a cluster that is still starting can never become ready."""

    async def daemon_starts(self) -> list[DaemonStart]:
        """Returns each daemon's state while the cluster starts. Exits are counted from the first call."""
        return []

    async def copy_logs(self, host: str, into: Path) -> None:  # noqa: B027
        """Copies what a host has printed to `HOST.log`, and each of its log files to `HOST.NAME`."""

    @abstractmethod
    async def watch(self, recorder: Recorder, tick_s: float) -> None:
        """Records events until the task is cancelled. At each tick, it also records that it was watching."""

    async def is_current(self) -> bool:
        """Returns whether a cluster that started early is the same as a cluster that would start now."""
        return False

    async def watch_closely(self, closely: bool) -> None:  # noqa: B027
        """Switches more frequent looks on or off. They are on while a step waits for its moment."""

    async def keep(self) -> str | None:
        """Keeps the cluster after the run and returns its name. Returns None if the runtime cannot keep clusters."""
        return None

    @abstractmethod
    async def stop(self, logs: Path | None) -> None:
        """Saves the hosts' logs and stops the hosts. This must work even after a failed start."""

    async def remove(self) -> None:  # noqa: B027
        """Does the slow part of the clean-up, after `stop` has ended or failed. The next run need not wait for this."""

    @abstractmethod
    def ip(self, host: str) -> str: ...

    def argv(self, payload: Payload, job: str) -> list[str]:
        return payload.argv(job)

    @abstractmethod
    async def tell(self, jobs: Iterable[str]) -> None:
        """Tells these jobs to finish, wherever and whenever they run."""

    @abstractmethod
    async def inject(self, fault: Fault) -> None: ...

    @abstractmethod
    async def confirm(self, fault: Fault) -> bool:
        """Returns whether the fault's effect can be seen. The exits of daemons are confirmed from the history."""

    async def was_met(self, fault: Fault) -> bool:
        """Returns whether a daemon has met the fault, just before healing. Only primitives in `UNMET` can be missed."""
        return True

    @abstractmethod
    async def heal(self, fault: Fault) -> None: ...

    def endpoint(self, host: str, port: int) -> str:
        """Returns the address at which the harness reaches a host's port. No network fault affects this address."""
        raise HarnessError("this runtime cannot reach a host's ports")

    async def execute(self, call: Call) -> Output:
        raise HarnessError("this runtime's hosts have no shell")

    async def fetch(self, host: str, path: str, into: Path) -> None:
        """Copies the files under a host's path, if there are any."""
        raise HarnessError("this runtime cannot copy files from hosts")

    async def boot(self, host: str) -> None:
        """Starts a host's first process again, after it has exited."""
        raise HarnessError("this runtime cannot start hosts")

    async def revive(self, host: str) -> None:  # noqa: B027
        """Starts a host again if it has stopped."""

    async def owe(self, key: str, undo: Call | None) -> None:  # noqa: B027
        """Sets or removes a command that must run however the run ends. A disposable cluster needs no such command."""
