"""Requests and replies between virtual hosts, delayed, held back or cut as the faults say."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from contextvars import Context
from functools import partial
from random import Random
from typing import NamedTuple

from gridquake.runtimes.protocol import Fault
from gridquake.runtimes.sim.host import Process

Handlers = Mapping[str, Callable[[bytes], Awaitable[bytes]]]
Answer = bytes | Exception
# The harness's own end of a call. It is on no host, so no fault touches it.
OUTSIDE = ""

_HOP_S = (0.0002, 0.002)
# In rough weather: how often a message is late or repeated, and by how much at most.
_LATE_CHANCE, _LATE_S = 0.3, 0.2
_REPEAT_CHANCE, _REPEAT_S = 0.1, 8.0
# TCP sends a lost packet again after this long, and then after twice as long each time.
_RESEND_S = 0.2
# As in containers.
_LOOK_UP_TIMEOUT_S = 1


class _Message(NamedTuple):
    # The host that called, and the host that was called.
    pair: tuple[str, str]
    is_reply: bool
    size: int
    arrive: Callable[[], None]
    result: "asyncio.Future[bytes]"


class Network:
    def __init__(self, random: Random, *, rough: bool) -> None:
        self._random = random
        self._rough = rough
        # Names and addresses, to the host that has them.
        self.directory: dict[str, str] = {}
        # For each host, what ails its name service.
        self.name_faults: dict[str, list[Fault]] = {}
        self._listeners: dict[tuple[str, int], tuple[Process, Handlers]] = {}
        self._faults: list[Fault] = []
        self._held_back: list[_Message] = []
        self._calls: dict[asyncio.Future[bytes], tuple[str, str]] = {}
        # A message on its way belongs to no process.
        self._in_flight = Context()

    @asynccontextmanager
    async def serve(self, process: Process, port: int, handlers: Handlers) -> AsyncIterator[None]:
        self._listeners[process.host.name, port] = process, handlers
        try:
            yield
        finally:
            if self._listeners[process.host.name, port][0] is process:
                del self._listeners[process.host.name, port]

    async def resolve(self, source: str, name: str) -> str:
        for fault in [] if name[0].isdecimal() else self.name_faults.get(source, []):
            await asyncio.sleep(min(fault.how.delay.seconds, _LOOK_UP_TIMEOUT_S))
            if fault.how.fails or fault.how.delay.seconds > _LOOK_UP_TIMEOUT_S:
                raise ConnectionError(f"the name {name} could not be looked up")
        if name not in self.directory:
            raise ConnectionError(f"no host has the name {name}")
        return self.directory[name]

    async def call(self, source: str, address: str, method: str, request: bytes, timeout_s: float) -> bytes:
        name, _, port = address.rpartition(":")
        loop = asyncio.get_running_loop()
        due_at, pair = loop.time() + timeout_s, (source, await self.resolve(source, name))
        result: asyncio.Future[bytes] = loop.create_future()

        def reply(answer: Answer) -> None:
            size = len(answer) if isinstance(answer, bytes) else 0
            self._send(_Message(pair, True, size, partial(_complete, result, answer), result))

        arrive = partial(self._accept, (pair[1], int(port)), method, request, reply)
        self._send(message := _Message(pair, False, len(request), arrive, result))
        if self._rough and source != OUTSIDE and self._random.random() < _REPEAT_CHANCE:
            self._send(message, self._random.uniform(0, _REPEAT_S))
        self._calls[result] = pair
        timer = loop.call_at(due_at, _complete, result, TimeoutError(), context=self._in_flight)
        try:
            return await result
        finally:
            timer.cancel()
            del self._calls[result]

    def inject(self, fault: Fault) -> None:
        self._faults.append(fault)
        if fault.primitive == "reset":
            self._reset_calls(fault)

    def is_struck_by(self, fault: Fault) -> bool:
        return fault in self._faults

    def heal(self, fault: Fault) -> None:
        if fault.primitive == "discard":
            # A stream with a piece missing is of no more use.
            self._reset_calls(fault)
        self._faults.remove(fault)
        # TCP delivers what it was still trying to send, unless the connection has been given up.
        held_back, self._held_back = self._held_back, []
        for message in held_back:
            if fault.primitive == "stall" or self._random.random() < 0.5:
                self._send(message)
            else:
                self._held_back.append(message)

    def _reset_calls(self, fault: Fault) -> None:
        for result, pair in self._calls.items():
            if fault.strikes(*pair):
                _complete(result, ConnectionResetError("connection reset"))

    def _faults_on(self, message: _Message) -> list[Fault]:
        if not self._faults:
            return []
        return [
            it for it in self._faults if it.strikes(*message.pair) and (message.is_reply or not it.how.replies_only)
        ]

    def _send(self, message: _Message, delay_s: float = 0.0) -> None:
        delay_s += self._random.uniform(*_HOP_S)
        for fault in self._faults_on(message):
            delay_s += self._delay_s(fault, message)
        if self._rough and OUTSIDE not in message.pair and self._random.random() < _LATE_CHANCE:
            delay_s += self._random.uniform(0, _LATE_S)
        loop = asyncio.get_running_loop()
        loop.call_at(loop.time() + delay_s, self._land, message, context=self._in_flight)

    def _delay_s(self, fault: Fault, message: _Message) -> float:
        how, losses = fault.how, 0
        while self._random.randrange(100) < how.percent and losses < 15:
            losses += 1
        latency_s = max(0.0, how.delay.seconds + self._random.uniform(-1, 1) * how.jitter.seconds)
        return latency_s + _RESEND_S * (2.0**losses - 1) + (message.size / how.rate.bytes if how.rate.bytes else 0)

    def _land(self, message: _Message) -> None:
        if not (faults := self._faults_on(message)):
            message.arrive()
            return
        primitives = {fault.primitive for fault in faults}
        if not primitives.isdisjoint(("drop", "stall", "power-off")):
            self._held_back.append(message)
        elif not primitives.isdisjoint(("reset", "hang-up")):
            _complete(message.result, ConnectionResetError("connection reset"))
        elif "discard" not in primitives:
            message.arrive()

    def _accept(self, socket: tuple[str, int], method: str, request: bytes, reply: Callable[[Answer], None]) -> None:
        process, handlers = self._listeners.get(socket, (None, {}))
        if not process or process.state == "gone":
            reply(ConnectionRefusedError("connection refused"))
            return

        def answered(answer: "asyncio.Future[bytes]") -> None:
            died = answer.cancelled() or answer.exception() or process.state == "gone"
            reply(ConnectionResetError("connection closed") if died else answer.result())

        def read() -> None:
            # One that is on its way out has stopped taking requests.
            try:
                if process.state == "gone":
                    raise ConnectionResetError("connection closed")
                asyncio.ensure_future(handlers[method](request)).add_done_callback(answered)
            except ConnectionError as error:
                reply(error)

        # A stopped process's port stays open, and its requests wait.
        asyncio.get_running_loop().call_soon(read, context=process.context)


def _complete(result: "asyncio.Future[bytes]", answer: Answer) -> None:
    if result.done():
        return
    if isinstance(answer, Exception):
        result.set_exception(answer)
    else:
        result.set_result(answer)
