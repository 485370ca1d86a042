"""Latency, stalls and resets, with Toxiproxy. Daemons dial their real peers; nftables diverts them."""

import subprocess
import time
from typing import Any

from .packets import nft

Destination = tuple[str, int]

# Toxiproxy dials the peer on one of these ports, which is mapped back, so that it is not itself diverted.
_FIRST_BYPASS_PORT = 62000
_STALL_MS = 24 * 3600 * 1000
_STREAMS = ("upstream", "downstream")


class Proxies:
    def __init__(self) -> None:
        self._proxies: dict[Destination, Any] = {}

    def route(self, destinations: list[Destination]) -> None:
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

    def poison(self, fault: int, primitive: str, delay_s: float, destinations: list[Destination]) -> bool:
        """Returns whether the toxics are in place on a proxy that a daemon has really used."""
        toxic_type, attributes = {
            "latency": ("latency", {"latency": round(delay_s * 1000)}),
            # Unlike the `timeout` toxic, this delivers what it held when it is removed.
            "stall": ("latency", {"latency": _STALL_MS}),
            "reset": ("reset_peer", {"timeout": 0}),
        }[primitive]
        used = False
        for ip, port in destinations:
            proxy = self._proxies[ip, port]
            for stream in _STREAMS:
                name = f"fault_{fault}_{stream}"
                proxy.add_toxic(name=name, type=toxic_type, stream=stream, attributes=attributes)
                # The client ignores server errors, and the server ignores attributes that it does not know.
                toxic = proxy.get_toxic(name)
                if not toxic or not attributes.items() <= toxic.attributes.items():
                    raise OSError(f"Toxiproxy did not take the toxic {toxic_type} {attributes}")
            if primitive == "reset":
                # The toxic resets new connections, but closes open ones politely.
                subprocess.run(["ss", "-K", "-t", "src", proxy.listen], capture_output=True, check=True)
            used |= "packets 0 " not in nft(f"list counter ip proxies {proxy.name}\n")
        return used

    def cure(self, fault: int, destinations: list[Destination]) -> None:
        for ip, port in destinations:
            proxy = self._proxies[ip, port]
            for stream in _STREAMS:
                proxy.destroy_toxic(name := f"fault_{fault}_{stream}")
                if proxy.get_toxic(name):
                    raise OSError(f"Toxiproxy did not remove the toxic {name}")
