"""Talks to one sidecar in JSON Lines, over a socket that is the sidecar's stdin and stdout. No port is opened."""

import asyncio
import json
import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from typing import Any

from gridquake.runtimes.protocol import HarnessError

Message = dict[str, Any]
_REQUEST_TIMEOUT_S = 30


class Channel:
    def __init__(self, host: str, connection: socket.socket, output: Iterable[tuple[bytes, bytes]]) -> None:
        """Starts a thread that reads `output`, which yields pieces of the sidecar's stdout and stderr."""
        self._host = host
        self._socket = connection
        self._output = output
        self._loop = loop = asyncio.get_running_loop()
        self._ids = count()
        self._waiting: dict[int, asyncio.Future[Message]] = {}
        self.on_report: Callable[[Message], None] = lambda report: None
        # When the sidecar ends, this future receives the cause.
        self.lost: asyncio.Future[str] = loop.create_future()
        self._reader = threading.Thread(target=self._read, name=f"sidecar-{host}", daemon=True)
        self._reader.start()
        # Write from a thread. Otherwise a hung engine would block the event loop when the socket is full.
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._write, daemon=True).start()

    async def ask(self, request: str, **arguments: Any) -> Any:
        number = next(self._ids)
        answer = self._waiting[number] = self._loop.create_future()
        self._outbox.put(json.dumps({"id": number, "do": request, "with": arguments}).encode() + b"\n")
        either: list[asyncio.Future[Any]] = [answer, self.lost]
        await asyncio.wait(either, timeout=_REQUEST_TIMEOUT_S, return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise HarnessError(self.lost.result() if self.lost.done() else f"{self._host}'s sidecar does not answer")
        if "error" in answer.result():
            raise HarnessError(f"{self._host}'s sidecar could not {request}: {answer.result()['error']}")
        return answer.result()["result"]

    def close(self) -> None:
        self._outbox.put(b"")
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._reader.join(_REQUEST_TIMEOUT_S)
        self._socket.close()

    def _write(self) -> None:
        # If the sidecar has gone, the reading thread reports the cause.
        with suppress(OSError):
            while line := self._outbox.get():
                self._socket.sendall(line)

    def _read(self) -> None:
        unfinished, errors = b"", b""
        with suppress(OSError):
            for stdout, stderr in self._output:
                errors = (errors + stderr)[-2000:]
                *lines, unfinished = (unfinished + stdout).split(b"\n")
                for line in lines:
                    self._loop.call_soon_threadsafe(self._received, json.loads(line))
        said = errors.decode(errors="replace").strip() or "it was killed, or the engine has gone"
        cause = f"{self._host}'s sidecar has ended: {said}"
        self._loop.call_soon_threadsafe(self.lost.set_result, cause)

    def _received(self, message: Message) -> None:
        if "id" in message:
            self._waiting.pop(message["id"]).set_result(message)
        else:
            self.on_report(message)
