"""The transport over gRPC. Messages are JSON, so there is no generated code."""

import asyncio
import socket
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import grpc

from ..machine import Handler

SERVICE = "gridquake.reference.Scheduler"
# Without this limit, a master would keep a channel open to each of thousands of hosts.
_MOST_CHANNELS = 64
_MESSAGE_SIZES = [("grpc.max_send_message_length", 2**27), ("grpc.max_receive_message_length", 2**27)]
# By default, gRPC rejects new calls when a thousand calls are waiting.
_SERVER_OPTIONS = [
    *_MESSAGE_SIZES,
    ("grpc.server.max_pending_requests", 2**16),
    # By default two servers may share a port, and each gets some of the calls.
    ("grpc.so_reuseport", 0),
    ("grpc.server.max_pending_requests_hard_limit", 2**16),
]
_CHANNEL_OPTIONS = [
    *_MESSAGE_SIZES,
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    # By default a reconnect takes longer than a lease lasts.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 300),
    # Despite its name, this one limits how long a connection may take to open.
    ("grpc.min_reconnect_backoff_ms", 2000),
    ("grpc.dns_min_time_between_resolutions_ms", 100),
]


class GrpcTransport:
    def __init__(self, environment: Mapping[str, str]) -> None:
        """Reads the host's address, its peers' addresses and a secret, which are set only on a shared machine."""
        self._own_ip = environment.get("GRIDQUAKE_ADDRESS", "")
        self._listens_on = self._own_ip or "0.0.0.0"
        self._directory = dict(entry.split("=") for entry in environment.get("GRIDQUAKE_HOSTS", "").split())
        # Anyone who can submit can run any program. The service's name holds the secret, which a caller must know.
        self._service = SERVICE + environment.get("GRIDQUAKE_SECRET", "")
        self._channels: dict[str, grpc.aio.Channel] = {}
        self._users: Counter[grpc.aio.Channel] = Counter()

    @asynccontextmanager
    async def serve(self, port: int, handlers: Mapping[str, Handler]) -> AsyncIterator[None]:
        methods = {name: _unary(handler) for name, handler in handlers.items()}
        server = grpc.aio.server(options=_SERVER_OPTIONS)
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(self._service, methods)])
        server.add_insecure_port(f"{self._listens_on}:{port}")
        await server.start()
        try:
            yield
        finally:
            await server.stop(grace=None)

    async def call(self, address: str, method: str, request: bytes, timeout_s: float) -> bytes:
        if address not in self._channels:
            name, _, port = address.rpartition(":")
            target = f"{self._directory.get(name, name)}:{port}"
            self._channels[address] = grpc.aio.insecure_channel(target, options=_CHANNEL_OPTIONS)
        # Move the channel to the end, so that the first channel is the least recently used.
        channel = self._channels[address] = self._channels.pop(address)
        self._users[channel] += 1
        try:
            send: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(f"/{self._service}/{method}")
            return await send(request, timeout=timeout_s)
        except grpc.aio.AioRpcError as error:
            if error.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
                raise ConnectionError(error.details()) from None
            # Drop the channel. After an outage, TCP's backoff could keep it silent for as long as the outage.
            if self._channels.get(address) is channel:
                del self._channels[address]
            raise TimeoutError(f"no answer from {address} in {timeout_s:g} s") from None
        finally:
            self._users[channel] -= 1
            if self._channels.get(address) is not channel:
                await self._close_if_unused(channel)
            while len(self._channels) > _MOST_CHANNELS:
                await self._close_if_unused(self._channels.pop(next(iter(self._channels))))

    async def _close_if_unused(self, channel: grpc.aio.Channel) -> None:
        if not self._users[channel]:
            del self._users[channel]
            await channel.close()

    async def look_up(self, name: str) -> None:
        await asyncio.get_running_loop().getaddrinfo(self._directory.get(name, name), None, family=socket.AF_INET)

    def own_ip(self, towards: str) -> str:
        if not self._own_ip:
            # Connecting a UDP socket picks a route and sends nothing.
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                probe.connect((towards, 1))
                self._own_ip = probe.getsockname()[0]
        return self._own_ip

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()


def _unary(handler: Handler) -> "grpc.RpcMethodHandler[bytes, bytes]":
    async def behaviour(request: bytes, context: object) -> bytes:
        return await asyncio.shield(handler(request))

    return grpc.unary_unary_rpc_method_handler(behaviour)
