"""Typed calls over a transport that only carries bytes."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

import msgspec
from msgspec import json

from .machine import Handler, Transport

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class Refused(Exception):
    """The request was understood and changed nothing."""


class _Answer(msgspec.Struct, Generic[Reply], omit_defaults=True):
    reply: Reply | None = None
    refusal: str | None = None


class Method(Generic[Request, Reply]):
    def __init__(self, name: str, request: type[Request], reply: type[Reply]) -> None:
        self.name = name
        self._requests = json.Decoder(request)
        self._answers = json.Decoder(_Answer[reply])  # type: ignore[valid-type]

    async def call(self, transport: Transport, address: str, request: Request, timeout_s: float) -> Reply:
        encoded = await transport.call(address, self.name, json.encode(request), timeout_s)
        answer = self._answers.decode(encoded)
        if answer.reply is None:
            raise Refused(answer.refusal)
        return answer.reply

    def served_by(self, handle: Callable[[Request], Awaitable[Reply]], tasks: asyncio.TaskGroup) -> tuple[str, Handler]:
        """Returns the method's name and a handler that runs each request in the daemon's own task group.

        A caller that hangs up therefore cannot interrupt a request. A bug in a request ends the daemon, so the daemon
        never continues with half-changed state.
        """

        async def answer(encoded: bytes) -> bytes:
            try:
                reply = await handle(self._requests.decode(encoded))
            except (Refused, msgspec.DecodeError) as refusal:
                return json.encode(_Answer(refusal=str(refusal)))
            return json.encode(_Answer(reply))

        def take(encoded: bytes) -> asyncio.Future[bytes]:
            try:
                return tasks.create_task(answering := answer(encoded))
            except RuntimeError:
                answering.close()
                raise ConnectionResetError("the daemon is exiting") from None

        return self.name, take
