"""Requests and replies between virtual hosts, delayed, held back or cut as the faults say."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from random import Random

from gridquake.runtimes.protocol import Fault
from gridquake.runtimes.sim.host import Process

Handlers = Mapping[str, Callable[[bytes], Awaitable[bytes]]]
# The harness's own end of a call. It is on no host, so no fault touches it.
OUTSIDE = ""

_HOP_S = (0.0002, 0.002)
# In rough weather: how often a message is late or repeated, and by how much at most.
_LATE_CHANCE, _LATE_S = 0.3, 0.2
_REPEAT_CHANCE, _REPEAT_S = 0.1, 8.0


class Network:
    def __init__(self, random: Random, *, rough: bool) -> None:
        self._random = random
        self._rough = rough
        # Names and addresses, to the host that has them.
        self.directory: dict[str, str] = {}
        self._listeners: dict[tuple[str, int], tuple[Process, Handlers]] = {}
        self._faults: dict[tuple[str, str], list[Fault]] = {}
        self._held_back: list[tuple[str, str, Callable[[], None]]] = []
        self._calls: dict[asyncio.Future[bytes], tuple[str, str]] = {}

    @asynccontextmanager
    async def serve(self, process: Process, port: int, handlers: Handlers) -> AsyncIterator[None]:
        self._listeners[process.host.name, port] = process, handlers
        try:
            yield
        finally:
            if self._listeners[process.host.name, port][0] is process:
                del self._listeners[process.host.name, port]

    async def call(self, source: str, address: str, method: str, request: bytes, timeout_s: float) -> bytes:
        name, _, port = address.rpartition(":")
        if name not in self.directory:
            raise ConnectionError(f"no host has the name {name}")
        destination = self.directory[name]
        result: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()

        def reply(answer: bytes | Exception) -> None:
            self._send(destination, source, lambda: _complete(result, answer))

        def arrive() -> None:
            self._handle((destination, int(port)), method, request, reply)

        if any(fault.primitive == "reset" for fault in self._faults.get((source, destination), ())):
            await asyncio.sleep(self._random.uniform(*_HOP_S))
            raise ConnectionResetError("connection reset")
        self._send(source, destination, arrive)
        if self._rough and source != OUTSIDE and self._random.random() < _REPEAT_CHANCE:
            self._send(source, destination, arrive, self._random.uniform(0, _REPEAT_S))
        self._calls[result] = source, destination
        try:
            async with asyncio.timeout(timeout_s):
                return await result
        finally:
            del self._calls[result]

    def inject(self, fault: Fault) -> None:
        for pair in fault.pairs():
            self._faults.setdefault(pair, []).append(fault)
        if fault.primitive == "reset":
            for result, pair in self._calls.items():
                if fault in self._faults.get(pair, ()):
                    _complete(result, ConnectionResetError("connection reset"))

    def heal(self, fault: Fault) -> None:
        for pair in fault.pairs():
            self._faults[pair].remove(fault)
        # TCP delivers what it was still trying to send, unless the connection has been given up.
        held_back, self._held_back = self._held_back, []
        for source, destination, arrive in held_back:
            if fault.primitive != "drop" or self._random.random() < 0.5:
                self._send(source, destination, arrive)
            else:
                self._held_back.append((source, destination, arrive))

    def _send(self, source: str, destination: str, arrive: Callable[[], None], delay_s: float = 0.0) -> None:
        delay_s += self._random.uniform(*_HOP_S)
        delay_s += sum(fault.delay_s for fault in self._faults.get((source, destination), ()))
        if self._rough and OUTSIDE not in (source, destination) and self._random.random() < _LATE_CHANCE:
            delay_s += self._random.uniform(0, _LATE_S)
        asyncio.get_running_loop().call_later(delay_s, self._land, source, destination, arrive)

    def _land(self, source: str, destination: str, arrive: Callable[[], None]) -> None:
        if any(fault.primitive in ("drop", "stall") for fault in self._faults.get((source, destination), ())):
            self._held_back.append((source, destination, arrive))
        else:
            arrive()

    def _handle(
        self, socket: tuple[str, int], method: str, request: bytes, reply: Callable[[bytes | Exception], None]
    ) -> None:
        process, handlers = self._listeners.get(socket, (None, {}))
        if not process or process.state == "gone":
            reply(ConnectionRefusedError("connection refused"))
            return

        def answered(answer: "asyncio.Future[bytes]") -> None:
            died = answer.cancelled() or answer.exception() or process.state == "gone"
            reply(ConnectionResetError("connection closed") if died else answer.result())

        asyncio.ensure_future(handlers[method](request)).add_done_callback(answered)


def _complete(result: "asyncio.Future[bytes]", answer: bytes | Exception) -> None:
    if result.done():
        return
    if isinstance(answer, Exception):
        result.set_exception(answer)
    else:
        result.set_result(answer)
