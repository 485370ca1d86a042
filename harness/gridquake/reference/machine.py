"""All that the daemons need of the world. The clock is the running event loop's."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

# It starts the work, which a caller that hangs up must not cancel.
Handler = Callable[[bytes], asyncio.Future[bytes]]


class Transport(Protocol):
    def serve(self, port: int, handlers: Mapping[str, Handler]) -> AbstractAsyncContextManager[None]: ...

    def call(self, address: str, method: str, request: bytes, timeout_s: float) -> Awaitable[bytes]:
        """Raises ConnectionError or TimeoutError; after either, the call may still take effect."""

    async def look_up(self, name: str) -> None:
        """Raises OSError if the name service does not know the name."""

    def own_ip(self, towards: str) -> str: ...


class Process(Protocol):
    def signal_group(self, signal: int) -> None: ...

    def kill_descendants(self) -> None:
        """Kills all the others of its session."""

    async def wait(self) -> int:
        """The exit code, or minus the signal that killed it."""


class Launcher(Protocol):
    def start_daemon(self, name: str) -> Process:
        """Starts one of the scheduler's daemons in a session of its own."""

    def start_job(self, argv: Sequence[str]) -> Process:
        """Starts a runner, in a group of its own, that runs argv and exits with its status.

        The runner takes no notice of SIGTERM. Raises OSError if argv cannot be run.
        """


class Lease(Protocol):
    """When the agent's lease ends, kept where its supervisor can read it even while the agent is stopped."""

    def renew(self, until: float) -> None: ...

    def ends_at(self) -> float: ...


@dataclass(frozen=True)
class Machine:
    hostname: str
    environment: Mapping[str, str]
    transport: Transport
    launcher: Launcher
    open_database: Callable[[], sqlite3.Connection]
    # Waits until no other daemon is using the database, and holds it from then on.
    lock_database: Callable[[], AbstractAsyncContextManager[None]]
    lease: Lease
    wall_clock: Callable[[], float]
    log: Callable[[str], None]
