"""Faults on connections, with Toxiproxy. Daemons dial their real peers; nftables diverts them."""

import subprocess
import time
from typing import Any

from .packets import nft

Destination = tuple[str, int]
# Its `type`, its attributes under `with`, and its `streams`.
Toxic = dict[str, Any]

# Toxiproxy dials the peer on one of these ports, which is mapped back, so that it is not itself diverted.
_FIRST_BYPASS_PORT = 62000


class Proxies:
    def __init__(self) -> None:
        self._proxies: dict[Destination, Any] = {}

    def route(self, destinations: list[Destination]) -> None:
        if self._proxies:
            return
        subprocess.Popen(["toxiproxy"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        from toxiproxy import Toxiproxy

        server = Toxiproxy()
        deadline = time.monotonic() + 20
        while not server.running():
            if time.monotonic() > deadline:
                raise TimeoutError("Toxiproxy did not start")
            time.sleep(0.02)
        counters, rules = "", ""
        for index, (ip, port) in enumerate(destinations):
            bypass = _FIRST_BYPASS_PORT + index
            proxy = self._proxies[ip, port] = server.create(upstream=f"{ip}:{bypass}", name=f"link_{index}")
            counters += f"counter {proxy.name} {{}}\n"
            rules += f"ip daddr {ip} tcp dport {port} counter name {proxy.name} dnat to {proxy.listen}\n"
            rules += f"ip daddr {ip} tcp dport {bypass} dnat to {ip}:{port}\n"
        nft(f"table ip proxies {{\n{counters}chain output {{\ntype nat hook output priority -100\n{rules}}}\n}}\n")
        # Connections that are open already would pass the proxies by.
        for ip, port in destinations:
            _reset("dst", f"{ip}:{port}")

    def poison(self, fault: int, toxic: Toxic, destinations: list[Destination]) -> None:
        for ip, port in destinations:
            proxy = self._proxies[ip, port]
            for stream in toxic["streams"]:
                proxy.add_toxic(name=f"{fault}_{stream}", type=toxic["type"], stream=stream, attributes=toxic["with"])
            if toxic["type"] == "reset_peer":
                # The toxic resets new connections, but closes open ones politely.
                _reset("src", proxy.listen)

    def is_poisoned(self, fault: int, toxic: Toxic, destinations: list[Destination]) -> tuple[bool, bool]:
        """Whether the toxics are all in place, and whether a daemon has really used any of their proxies."""
        proxies = [self._proxies.get((ip, port)) for ip, port in destinations]
        found = [proxy and proxy.get_toxic(f"{fault}_{stream}") for proxy in proxies for stream in toxic["streams"]]
        # The client ignores server errors, and the server ignores attributes that it does not know.
        if not all(it and toxic["with"].items() <= it.attributes.items() for it in found):
            return False, False
        return True, any(
            "packets 0 " not in nft(f"list counter ip proxies {it.name}\n") for it in filter(None, proxies)
        )

    def cure(self, fault: int, toxic: Toxic, destinations: list[Destination]) -> None:
        for ip, port in destinations:
            proxy = self._proxies[ip, port]
            for stream in toxic["streams"]:
                proxy.destroy_toxic(name := f"{fault}_{stream}")
                if proxy.get_toxic(name):
                    raise OSError(f"Toxiproxy did not remove the toxic {name}")


def _reset(end: str, address: str) -> None:
    subprocess.run(["ss", "-K", "-t", end, address], capture_output=True, check=True)
