"""What a runtime is handed, and what it must do."""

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
# What `sim` runs as a host's first process.
Boot = Callable[[Any], Coroutine[Any, Any, int]]


class HarnessError(Exception):
    """The harness or the test machine failed. It says nothing about the scheduler."""


class Unavailable(HarnessError):
    """This machine lacks what the runtime needs."""


class CannotMake(HarnessError):
    """It turns out that this fault cannot be made on this cluster."""


@dataclass(frozen=True)
class ImageChanges:
    """What a folder changes in the image of the one that it extends."""

    # An image to build on, or a folder with the Dockerfile of one.
    base: str | Path | None = None
    packages: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class OlderBuild:
    """What each host runs until it is upgraded."""

    # None for the image under test.
    image: str | None
    environment: dict[str, str]


@dataclass(frozen=True)
class Deployment:
    topology: Topology
    # For each host: its daemons, each with a pattern that finds it among command lines.
    daemons: dict[str, dict[str, str]]
    # For each host: what is set in its environment.
    environments: dict[str, dict[str, str]]
    image: ImageChanges = field(default_factory=ImageChanges)
    site: Site | None = None
    log_paths: list[str] = field(default_factory=list)
    # The primitives that the test is known to use. Some change how the hosts are set up.
    primitives: frozenset[Primitive] = frozenset()
    spool: str | None = None
    older: OlderBuild | None = None
    boot: Boot | None = None
    seed: int = 0
    # In `sim`: messages between hosts come late, twice and out of order.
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
        """Whether it strikes the connections that one host opens to another."""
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
    """How a daemon has fared while its cluster starts."""

    daemon: str
    host: str
    # Only those that were seen. A process that lives for a millisecond or two is often missed.
    exits: int
    is_running: bool


@dataclass(frozen=True)
class Call:
    """A shell script to run on a host."""

    host: str
    script: str
    # Its environment.
    values: Mapping[str, str] = field(default_factory=dict)
    # None for whoever commands run as by default.
    user: str | None = None
    arguments: Sequence[str] = ()
    # Whether it is run over and over, as the default user, and leaves nothing running.
    polls: bool = False

    def command_line(self, values: Mapping[str, str]) -> str:
        """Its own values come after these."""
        assignments = [f"{name}={shlex.quote(value)}" for name, value in {**values, **self.values}.items()]
        return " ".join([*assignments, shlex.join(["sh", "-c", self.script, "sh", *self.arguments])])


class Runtime(ABC):
    """One cluster."""

    max_hosts: ClassVar[int]
    # Whether it takes more than that, of a scheduler that says how to pack them.
    can_pack: ClassVar[bool] = False
    # Whether what runs on a host can harm nothing outside the cluster.
    is_confined: ClassVar[bool] = True
    # Whether time passes by itself, and commands can be run on hosts.
    is_real: ClassVar[bool] = True
    # Whether it pays to make and remove clusters while another is under test.
    is_slow_to_make: ClassVar[bool] = False

    def __init__(self, deployment: Deployment, progress: Progress) -> None:
        self.deployment = deployment
        self.site = deployment.site
        self.shared = bool(self.site and self.site.is_shared)
        # Where other people can reach the daemons' ports: what a caller must know.
        self.secret = ""
        # Once it has started: each host's image, by name and digest.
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
        """Raises Unavailable."""

    @staticmethod  # noqa: B027
    def check_topology(topology: Topology) -> None:
        """Raises InputError for one that it must not start."""

    @staticmethod
    def may_start_early(topology: Topology) -> bool:
        """Only if `is_current` would notice every change that came in between."""
        return False

    @abstractmethod
    async def start(self) -> None: ...

    async def check_hosts(self) -> None:  # noqa: B027
        """While the cluster is not yet ready: raises HarnessError if it now never can be."""

    async def daemon_starts(self) -> list[DaemonStart]:
        """While the cluster is not yet ready. The counting begins at the first call."""
        return []

    async def copy_logs(self, host: str, into: Path) -> None:  # noqa: B027
        """Copies what a host has printed to `HOST.log`, and each of its log files to `HOST.NAME`."""

    @abstractmethod
    async def watch(self, recorder: Recorder, tick_s: float) -> None:
        """Records what it sees until it is cancelled, and vouches for that at each tick."""

    async def is_current(self) -> bool:
        """Of one that was started early: whether it is what a start would make now."""
        return False

    async def watch_closely(self, closely: bool) -> None:  # noqa: B027
        """While a step waits for its moment."""

    async def keep(self) -> str | None:
        """Makes the cluster outlive the run, if it can, and returns its name."""
        return None

    @abstractmethod
    async def stop(self, logs: Path | None) -> None:
        """Saves the hosts' logs and ends them, even after a failed start."""

    async def remove(self) -> None:  # noqa: B027
        """After `stop`, even one that failed: the slow rest, which the next run need not wait for."""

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
        """Whether the fault's effect is there to be seen. That daemons have died is for the history to show."""

    async def was_met(self, fault: Fault) -> bool:
        """Just before a fault is healed: whether a daemon has met it. Only those in `UNMET` can be missed."""
        return True

    @abstractmethod
    async def heal(self, fault: Fault) -> None: ...

    def endpoint(self, host: str, port: int) -> str:
        """Where the harness reaches a host's port. No network fault touches this way in."""
        raise HarnessError("this runtime opens no way to a host's ports")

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
        """Sets or drops what must be done when the run ends, however it ends. A throwaway cluster owes nothing."""
