"""The virtual network. It carries requests and replies between hosts, and faults delay, hold or cut them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from contextvars import Context
from functools import cached_property, partial
from math import inf
from random import Random
from typing import Protocol

from msgspec import Struct

from gridquake.history.events import ProcessState
from gridquake.runtimes.protocol import Fault
from gridquake.runtimes.sim.loop import VirtualLoop, running_loop

Handlers = Mapping[str, Callable[[bytes], asyncio.Future[bytes]]]
Answer = bytes | Exception
# The source of the harness's own calls. The harness is on no host, so no fault affects these calls.
OUTSIDE = ""
# The faults between hosts that are modelled here.
LINK_PRIMITIVES = ("drop", "lose", "latency", "bandwidth", "stall", "reset", "discard", "hang-up")

_LEAST_HOP_S, _MOST_HOP_S = 0.0002, 0.002
# On a rough network: the chance that a message is late or repeated, and the longest delay.
_LATE_CHANCE, _LATE_S = 0.3, 0.2
_REPEAT_CHANCE, _REPEAT_S = 0.1, 8.0
# TCP sends a lost packet again after this long, and then after twice as long each time.
_RESEND_S = 0.2
# This is the same time-out as in containers.
_LOOK_UP_TIMEOUT_S = 1


class Server(Protocol):
    """A process that listens on a port."""

    host_name: str
    state: ProcessState
    context: Context


class _Request(Struct):
    # The host that called, and the host that was called.
    pair: tuple[str, str]
    port: int
    method: str
    body: bytes
    result: "asyncio.Future[bytes]"


class _Message(Struct):
    request: _Request
    # The answer is None while the message is the request itself.
    answer: Answer | None = None

    @property
    def size(self) -> int:
        body = self.request.body if self.answer is None else self.answer
        return len(body) if isinstance(body, bytes) else 0


class Network:
    def __init__(self, random: Random, *, rough: bool) -> None:
        self._random = random
        self._rough = rough
        # Maps each name and address to its host.
        self.directory: dict[str, str] = {}
        # For each host, the active faults of its name service.
        self.name_faults: dict[str, list[Fault]] = {}
        self.name_faults_met: set[int] = set()
        # The pairs of caller and called host that have been used so far.
        self._used: set[tuple[str, str]] = set()
        self._listeners: dict[tuple[str, int], tuple[Server, Handlers]] = {}
        self._faults: list[Fault] = []
        self._held_back: list[_Message] = []
        self._calls: dict[asyncio.Future[bytes], tuple[str, str]] = {}
        # A message on its way belongs to no process.
        self._in_flight = Context()

    @cached_property
    def _loop(self) -> VirtualLoop:
        return running_loop()

    @asynccontextmanager
    async def serve(self, process: Server, port: int, handlers: Handlers) -> AsyncIterator[None]:
        self._listeners[process.host_name, port] = process, handlers
        try:
            yield
        finally:
            if self._listeners[process.host_name, port][0] is process:
                del self._listeners[process.host_name, port]

    async def resolve(self, source: str, name: str) -> str:
        faults = [] if name[0].isdecimal() else self.name_faults.get(source, [])
        self.name_faults_met.update(fault.id for fault in faults)
        for fault in faults:
            await asyncio.sleep(min(fault.how.delay.seconds, _LOOK_UP_TIMEOUT_S))
            if fault.how.fails or fault.how.delay.seconds > _LOOK_UP_TIMEOUT_S:
                raise ConnectionError(f"the name {name} could not be looked up")
        return self._host_named(name)

    def _host_named(self, name: str) -> str:
        if name not in self.directory:
            raise ConnectionError(f"no host has the name {name}")
        return self.directory[name]

    async def call(self, source: str, address: str, method: str, body: bytes, timeout_s: float) -> bytes:
        name, _, port = address.rpartition(":")
        loop = self._loop
        due_at = loop.time() + timeout_s
        pair = source, await self.resolve(source, name) if self.name_faults else self._host_named(name)
        result: asyncio.Future[bytes] = loop.create_future()
        self._send(message := _Message(_Request(pair, int(port), method, body, result)))
        if self._rough and source != OUTSIDE and self._random.random() < _REPEAT_CHANCE:
            self._send(message, self._random.uniform(0, _REPEAT_S))
        self._calls[result] = pair
        self._used.add(pair)
        timer = loop.call_at(due_at, _time_out, result, context=self._in_flight) if due_at < inf else None
        try:
            return await result
        finally:
            if timer:
                timer.cancel()
            del self._calls[result]

    def inject(self, fault: Fault) -> None:
        self._faults.append(fault)
        if fault.primitive == "reset":
            self._reset_calls(fault)

    def is_struck_by(self, fault: Fault) -> bool:
        """Returns whether the fault has an effect. As in containers, a connection fault needs a link that was used."""
        is_used = fault.how.nature.strikes == "packets" or any(fault.strikes(*pair) for pair in self._used)
        return fault in self._faults and is_used

    def heal(self, fault: Fault) -> None:
        if fault.primitive == "discard":
            # A stream that has lost data cannot be used again.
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
        pair, is_reply = message.request.pair, message.answer is not None
        return [it for it in self._faults if it.strikes(*pair) and (is_reply or not it.how.replies_only)]

    def _send(self, message: _Message, delay_s: float = 0.0) -> None:
        delay_s += _LEAST_HOP_S + (_MOST_HOP_S - _LEAST_HOP_S) * self._random.random()
        for fault in self._faults_on(message) if self._faults else ():
            delay_s += self._delay_s(fault, message)
        if self._rough and OUTSIDE not in message.request.pair and self._random.random() < _LATE_CHANCE:
            delay_s += self._random.uniform(0, _LATE_S)
        self._loop.call_later(delay_s, self._deliver, message, context=self._in_flight)

    def _delay_s(self, fault: Fault, message: _Message) -> float:
        how, losses = fault.how, 0
        while self._random.randrange(100) < how.percent and losses < 15:
            losses += 1
        latency_s = max(0.0, how.delay.seconds + self._random.uniform(-1, 1) * how.jitter.seconds)
        return latency_s + _RESEND_S * (2.0**losses - 1) + (message.size / how.rate.bytes if how.rate.bytes else 0)

    def _deliver(self, message: _Message) -> None:
        if self._faults and self._is_stopped(message):
            return
        request = message.request
        if message.answer is not None:
            _complete(request.result, message.answer)
            return
        process, handlers = self._listeners.get((request.pair[1], request.port)) or (None, {})
        if not process or process.state == "gone":
            self._send(_Message(request, ConnectionRefusedError("connection refused")))
        elif process.state == "running":
            process.context.run(self._read, process, handlers, request)
        else:
            # A stopped process's port stays open, and its requests wait.
            self._loop.call_soon(self._read, process, handlers, request, context=process.context)

    def _is_stopped(self, message: _Message) -> bool:
        primitives = {fault.primitive for fault in self._faults_on(message)}
        if not primitives.isdisjoint(("drop", "stall", "power-off")):
            self._held_back.append(message)
        elif not primitives.isdisjoint(("reset", "hang-up")):
            _complete(message.request.result, ConnectionResetError("connection reset"))
        else:
            return "discard" in primitives
        return True

    def _read(self, process: Server, handlers: Handlers, request: _Request) -> None:
        # A process that is exiting accepts no more requests.
        try:
            if process.state == "gone":
                raise ConnectionResetError("connection closed")
            # Send the reply one turn of the loop after it is ready, so the work that the request began runs first.
            reply_soon = partial(self._loop.call_soon, self._reply, process, request, context=process.context)
            handlers[request.method](request.body).add_done_callback(reply_soon)
        except ConnectionError as error:
            self._send(_Message(request, error))

    def _reply(self, process: Server, request: _Request, answer: "asyncio.Future[bytes]") -> None:
        died = answer.cancelled() or answer.exception() or process.state == "gone"
        self._send(_Message(request, ConnectionResetError("connection closed") if died else answer.result()))


def _time_out(result: "asyncio.Future[bytes]") -> None:
    _complete(result, TimeoutError())


def _complete(result: "asyncio.Future[bytes]", answer: Answer) -> None:
    if result.done():
        return
    if isinstance(answer, Exception):
        result.set_exception(answer)
    else:
        result.set_result(answer)
