"""Runs a daemon on this machine, or makes one call to the master. State is kept in the working folder."""

import asyncio
import logging
import os
import socket
import sqlite3
import sys
import time
from functools import partial
from pathlib import Path
from typing import cast

from .daemons import run_daemon
from .linux.files import FileLease, lock_working_folder
from .linux.processes import ProcessLauncher
from .machine import Machine, Transport
from .settings import MASTER_PORT, read_settings


async def main(arguments: list[str]) -> None:
    # A supervisor makes no calls, so it does not import gRPC. The import would double its host's start time.
    transport = cast(Transport, None) if arguments[:1] == ["supervise"] else _grpc()
    match arguments:
        case ["call", method, *request]:
            master = f"{read_settings(os.environ).master}:{MASTER_PORT}"
            answer = await transport.call(master, method, (" ".join(request) or "{}").encode(), timeout_s=10)
            print(answer.decode())
        case _:
            logging.basicConfig(level=logging.INFO, format="%(asctime)s [%(process)d] %(message)s")
            open_database = partial(sqlite3.connect, "state.sqlite")
            hostname = os.environ.get("GRIDQUAKE_HOST") or socket.gethostname()
            lease = FileLease(Path(os.environ.get("TMPDIR", "/dev/shm"), "reference-lease"))
            disk, launcher = (open_database, lock_working_folder, lease), ProcessLauncher(hostname)
            machine = Machine(hostname, os.environ, transport, launcher, *disk, time.time, logging.info)
            if arguments == ["pack"]:
                from .linux.pack import run_pack

                await run_pack(machine)
            else:
                await run_daemon(machine, arguments)


def _grpc() -> Transport:
    from .linux.transport import GrpcTransport

    return GrpcTransport(os.environ)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
