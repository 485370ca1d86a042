"""Runs commands in containers, and copies logs and evidence out of them. Every function here blocks."""

import shutil
import socket
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from docker.errors import APIError, NotFound
from docker.models.containers import Container
from docker.utils.socket import STDOUT, SocketError, frames_iter

from gridquake.runtimes.docker.engine import connect
from gridquake.runtimes.protocol import Call, HarnessError, Output

_STATUS_TIMEOUT_S = 60


class Attached(NamedTuple):
    id: str
    stdin: socket.socket
    # The output comes in pieces. Each piece is a pair of stdout and stderr.
    output: Iterator[tuple[bytes, bytes]]


def attach(container: Container, argv: list[str], **how: Any) -> Attached:
    """Starts a command, which must first wait for its stdin. The SDK drops output that comes any earlier."""
    api: Any = connect().api
    made = api.exec_create(container.id, argv, stdin=True, **how)["Id"]
    stream = api.exec_start(made, socket=True)

    def output() -> Iterator[tuple[bytes, bytes]]:
        with suppress(SocketError), closing(stream._response):
            for number, data in frames_iter(stream, tty=False):  # type: ignore[no-untyped-call]
                yield (data, b"") if number == STDOUT else (b"", data)

    return Attached(made, stream._sock, output())


def run_in(container: Container, host: str, call: Call) -> Output:
    api: Any = connect().api
    argv = ["sh", "-c", 'read _ && exec sh -c "$@" </dev/null', "sh", call.script, "sh", *call.arguments]
    try:
        made, stdin, output = attach(container, argv, environment=dict(call.values), user=call.user or "")
        # The command may not have started at all. Its exit status will show that.
        with suppress(OSError):
            stdin.sendall(b"\n")
        pieces = list(output)
        stdout, stderr = (b"".join(piece[index] for piece in pieces).decode(errors="replace") for index in (0, 1))
        # The output may end before the command does. The SDK's `exec_run` then gives no status, which looks like
        # success.
        give_up_at = time.monotonic() + _STATUS_TIMEOUT_S
        while (state := api.exec_inspect(made))["Running"] or state["ExitCode"] is None:
            if time.monotonic() > give_up_at:
                raise TimeoutError(f"a command on {host} closed its output, and did not end")
            time.sleep(0.01)
    except APIError as error:
        if error.status_code == HTTPStatus.CONFLICT:
            raise ConnectionError(f"{host} is not running") from None
        raise HarnessError(f"the engine could not run a command on {host}: {error}") from None
    return Output(state["ExitCode"], stdout, stderr)


def save_logs(container: Container, host: str, paths: list[str], folder: Path) -> None:
    (folder / f"{host}.log").write_bytes(container.logs())
    for path in paths:
        copy_out(container, path, lambda name: folder / f"{host}.{name}")


def copy_out(container: Container, path: str, destination: Callable[[str], Path]) -> None:
    """Copies only plain files, and drops their folders, so that a container cannot choose where a file lands."""
    # A core can be as large as its container's memory.
    with suppress(NotFound), tempfile.TemporaryFile() as archive:
        archive.writelines(container.get_archive(path)[0])
        archive.seek(0)
        with tarfile.open(fileobj=archive) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    with destination(Path(member.name).name).open("wb") as copy:
                        shutil.copyfileobj(file, copy)
