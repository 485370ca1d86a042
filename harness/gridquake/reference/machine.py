"""All that the daemons need of the world. The clock is the running event loop's."""

import sqlite3
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

Handler = Callable[[bytes], Awaitable[bytes]]


class Transport(Protocol):
    def serve(self, port: int, handlers: Mapping[str, Handler]) -> AbstractAsyncContextManager[None]: ...

    async def call(self, address: str, method: str, request: bytes, timeout_s: float) -> bytes:
        """Raises ConnectionError or TimeoutError; after either, the call may still take effect."""

    def own_ip(self, towards: str) -> str: ...


class Process(Protocol):
    def signal_group(self, signal: int) -> None: ...

    def kill_session(self) -> None: ...

    async def wait(self) -> int:
        """The exit code, or minus the signal that killed it."""


class Launcher(Protocol):
    def start_daemon(self, name: str) -> Process:
        """Starts one of the scheduler's daemons in a session of its own."""

    def start_job(self, argv: Sequence[str]) -> Process:
        """Starts a runner, in a group of its own, that runs argv and exits with its status.

        Raises OSError if argv cannot be run.
        """


@dataclass(frozen=True)
class Machine:
    hostname: str
    environment: Mapping[str, str]
    transport: Transport
    launcher: Launcher
    open_database: Callable[[], sqlite3.Connection]
    log: Callable[[str], None]
