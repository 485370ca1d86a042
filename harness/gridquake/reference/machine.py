"""The interfaces through which the daemons use their machine. The time comes from the running event loop."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

# A handler starts the work for a request. The work must go on even if the caller hangs up.
Handler = Callable[[bytes], asyncio.Future[bytes]]


class Transport(Protocol):
    def serve(self, port: int, handlers: Mapping[str, Handler]) -> AbstractAsyncContextManager[None]: ...

    def call(self, address: str, method: str, request: bytes, timeout_s: float) -> Awaitable[bytes]:
        """Sends a request and returns the reply.

        Raises ConnectionError or TimeoutError. After either error, the request may still take effect.
        """

    async def look_up(self, name: str) -> None:
        """Looks up a name. Raises OSError if the name service does not know the name."""

    def own_ip(self, towards: str) -> str: ...


class Process(Protocol):
    def signal_group(self, signal: int) -> None: ...

    def kill_descendants(self) -> None:
        """Kills all the other processes in this process's session."""

    async def wait(self) -> int:
        """Waits for the process to end. Returns its exit code, or the negative number of the signal that killed it."""


class Launcher(Protocol):
    def start_daemon(self, name: str) -> Process:
        """Starts one of the scheduler's daemons in a session of its own."""

    def start_job(self, argv: Sequence[str]) -> Process:
        """Starts a runner in a new process group. The runner runs argv and exits with the same status.

        The runner ignores SIGTERM. Raises OSError if argv cannot be run.
        """


class Lease(Protocol):
    """Stores when the agent's lease ends. The supervisor can read the time even while the agent is stopped."""

    def renew(self, until: float) -> None: ...

    def ends_at(self) -> float: ...


@dataclass(frozen=True)
class Machine:
    hostname: str
    environment: Mapping[str, str]
    transport: Transport
    launcher: Launcher
    open_database: Callable[[], sqlite3.Connection]
    # Waits until no other daemon is using the database, and then locks the database.
    lock_database: Callable[[], AbstractAsyncContextManager[None]]
    lease: Lease
    wall_clock: Callable[[], float]
    log: Callable[[str], None]
