"""Runs locust as a separate process, because importing locust would patch this process's sockets and threads."""

import asyncio
import os
import shutil
import signal
import site
import socket
import sys
import tempfile
from asyncio.subprocess import PIPE, STDOUT, Process
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import IO

from gridquake.load.messages import GATEWAY_VARIABLE, MIX_VARIABLE
from gridquake.runner.publishing import RunFiles
from gridquake.runtimes.protocol import HarnessError

_LOCUSTFILE = Path(__file__).with_name("locustfile.py")
_STOP_TIMEOUT_S = 10


@asynccontextmanager
async def our_locust(
    gateway: Path, mix: dict[str, int], workers: int, files: RunFiles
) -> AsyncIterator[asyncio.Future[None]]:
    """Starts locust, and gives a future that fails if locust ends too soon.

    Locust ends when its stdin is closed, so locust also ends when the harness dies.
    """
    users = sum(mix.values())
    options = ["--headless", "--only-summary", f"--users={users}", f"--spawn-rate={users}"]
    if workers:
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        options += [f"--processes={workers}", "--master-bind-host=127.0.0.1", f"--master-bind-port={port}"]
        options += ["--master-host=127.0.0.1", f"--master-port={port}"]
    # Locust must not pick up the user's own settings from variables, the working folder or the home folder.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LOCUST_")}
    environment |= {"HOME": str(gateway.parent), "PYTHONUSERBASE": site.getuserbase()}
    environment |= {GATEWAY_VARIABLE: str(gateway), MIX_VARIABLE: ",".join(f"{k}={n}" for k, n in mix.items())}
    argv = [sys.executable, "-m", "locust", f"--locustfile={_LOCUSTFILE}", *options]
    with _log_of_locust(files) as log:
        process = await asyncio.create_subprocess_exec(
            *argv, stdin=PIPE, stdout=log, stderr=STDOUT, cwd=gateway.parent, env=environment, start_new_session=True
        )
        async with _supervised(process, log) as ended:
            yield ended


@contextmanager
def _log_of_locust(files: RunFiles) -> Iterator[IO[bytes]]:
    """Gives a file with no name, so that a killed run leaves no unmasked log. The log is published at the end."""
    with tempfile.TemporaryFile("a+b") as log:
        try:
            yield log
        finally:
            log.seek(0)
            with (files.private_folder() / "locust.log").open("wb") as copy:
                shutil.copyfileobj(log, copy)


@asynccontextmanager
async def _supervised(process: Process, log: IO[bytes]) -> AsyncIterator[asyncio.Future[None]]:
    async def fail_when_it_ends() -> None:
        status = await process.wait()
        log.seek(0)
        said = log.read().decode(errors="replace").strip().splitlines()[-1:]
        raise HarnessError(f"locust exited with status {status}: {''.join(said)}")

    try:
        yield (ended := asyncio.create_task(fail_when_it_ends()))
    finally:
        ended.cancel()
        assert process.stdin
        process.stdin.close()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_STOP_TIMEOUT_S):
                    await process.wait()
        finally:
            # Locust's workers may outlive their master, and a second Ctrl-C may cut the wait short.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        await process.wait()


@asynccontextmanager
async def their_locust() -> AsyncIterator[asyncio.Future[None]]:
    """Gives a future that is done when the user's locust, which started this process, closes this process's stdin."""
    loop = asyncio.get_running_loop()
    ended: asyncio.Future[None] = loop.create_future()

    def end() -> None:
        loop.remove_reader(0)
        ended.set_result(None)

    loop.add_reader(0, end)
    try:
        yield ended
    finally:
        loop.remove_reader(0)
