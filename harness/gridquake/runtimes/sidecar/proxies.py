"""Faults on connections, with Toxiproxy."""

import os
import socket
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from .packets import nft

Destination = tuple[str, int]
# A toxic has a `type`, its attributes under `with`, and its `streams`.
Toxic = dict[str, Any]

# Toxiproxy calls the peer on a bypass port, which is mapped back to the real port. That call is not diverted.
_FIRST_BYPASS_PORT = 62000
_API_PORT = 8474


class Proxies(ABC):
    def __init__(self) -> None:
        self._proxies: dict[Destination, Any] = {}

    def poison(self, fault: int, toxic: Toxic, destinations: list[Destination]) -> None:
        for ip, port in destinations:
            proxy = self._proxies[ip, port]
            for stream in toxic["streams"]:
                proxy.add_toxic(name=f"{fault}_{stream}", type=toxic["type"], stream=stream, attributes=toxic["with"])
            if toxic["type"] == "reset_peer":
                # The toxic resets new connections, but closes open connections normally. Reset those too.
                self._reset(proxy)

    def is_poisoned(self, fault: int, toxic: Toxic, destinations: list[Destination]) -> tuple[bool, bool]:
        """Returns whether all the toxics are in place, and whether a daemon has used any of their proxies."""
        proxies = [self._proxies.get((ip, port)) for ip, port in destinations]
        found = [proxy and proxy.get_toxic(f"{fault}_{stream}") for proxy in proxies for stream in toxic["streams"]]
        # The client ignores server errors, and the server ignores attributes that it does not know.
        if not all(it and toxic["with"].items() <= it.attributes.items() for it in found):
            return False, False
        return True, any(map(self._is_used, filter(None, proxies)))

    def cure(self, fault: int, toxic: Toxic, destinations: list[Destination]) -> None:
        for ip, port in destinations:
            proxy = self._proxies[ip, port]
            for stream in toxic["streams"]:
                proxy.destroy_toxic(name := f"{fault}_{stream}")
                if proxy.get_toxic(name):
                    raise OSError(f"Toxiproxy did not remove the toxic {name}")

    @abstractmethod
    def _reset(self, proxy: Any) -> None: ...

    @abstractmethod
    def _is_used(self, proxy: Any) -> bool: ...


class DivertingProxies(Proxies):
    """The proxies in a container. Daemons call their real peers, and nftables diverts the connections."""

    def route(self, destinations: list[Destination]) -> None:
        if self._proxies:
            return
        server, counters, rules = _start("toxiproxy", "127.0.0.1"), "", ""
        for index, (ip, port) in enumerate(destinations):
            bypass = _FIRST_BYPASS_PORT + index
            proxy = self._proxies[ip, port] = server.create(upstream=f"{ip}:{bypass}", name=f"link_{index}")
            counters += f"counter {proxy.name} {{}}\n"
            rules += f"ip daddr {ip} tcp dport {port} counter name {proxy.name} dnat to {proxy.listen}\n"
            rules += f"ip daddr {ip} tcp dport {bypass} dnat to {ip}:{port}\n"
        nft(f"table ip proxies {{\n{counters}chain output {{\ntype nat hook output priority -100\n{rules}}}\n}}\n")
        # Reset the connections that are already open, because they would bypass the proxies.
        for ip, port in destinations:
            _reset("dst", f"{ip}:{port}")

    def _reset(self, proxy: Any) -> None:
        _reset("src", proxy.listen)

    def _is_used(self, proxy: Any) -> bool:
        return "packets 0 " not in nft(f"list counter ip proxies {proxy.name}\n")


class LoopbackProxies(Proxies):
    """The proxies of a run without root. Daemons are given the proxies' addresses in place of their peers'."""

    def __init__(self) -> None:
        super().__init__()
        self._used: set[str] = set()

    def route(self, program: str, api_address: str, links: list[tuple[str, str, int]]) -> None:
        server = _start(program, api_address)
        for index, (listen, upstream, port) in enumerate(links):
            addresses = {"listen": f"{listen}:{port}", "upstream": f"{upstream}:{port}"}
            self._proxies[listen, port] = server.create(name=f"link_{index}", **addresses)

    def poison(self, fault: int, toxic: Toxic, destinations: list[Destination]) -> None:
        # Note which proxies are in use now, because a connection leaves no trace after a reset.
        for ip, port in destinations:
            self._is_used(self._proxies[ip, port])
        super().poison(fault, toxic, destinations)

    def _reset(self, proxy: Any) -> None:
        """Does nothing, because resetting open connections needs root."""

    def _is_used(self, proxy: Any) -> bool:
        ip, _, port = proxy.listen.partition(":")
        address = f"{int.from_bytes(socket.inet_aton(ip), sys.byteorder):08X}:{int(port):04X}"
        sockets = (line.split() for line in Path("/proc/net/tcp").read_text(encoding="ascii").splitlines())
        # One socket is the listener. Any other socket means that the proxy is used.
        if sum(address in fields[1:3] for fields in sockets) > 1:
            self._used.add(proxy.name)
        return proxy.name in self._used


def _start(program: str, address: str) -> Any:
    argv = [program, f"-host={address}", f"-port={_API_PORT}"]
    process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    threading.Thread(target=_die_with, args=(process,), daemon=True).start()
    # Toxiproxy's client would send even loopback requests through a web proxy, which Docker passes to containers.
    os.environ["no_proxy"] = "*"
    from toxiproxy import Toxiproxy

    server, deadline = Toxiproxy(), time.monotonic() + 20
    server.update_api_consumer(address, _API_PORT)
    while not server.running():
        if time.monotonic() > deadline:
            raise TimeoutError("Toxiproxy did not start")
        time.sleep(0.02)
    return server


def _die_with(process: "subprocess.Popen[bytes]") -> None:
    """Ends the sidecar when Toxiproxy dies. The links are then cut, and the scheduler must not be blamed."""
    process.wait()
    raise OSError("Toxiproxy has died")


def _reset(end: str, address: str) -> None:
    subprocess.run(["ss", "-K", "-t", end, address], capture_output=True, check=True)
