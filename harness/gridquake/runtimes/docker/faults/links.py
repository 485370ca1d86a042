"""Faults of the network: nftables for packets, Toxiproxy for connections, and a relay for names."""

import asyncio
from collections import defaultdict
from typing import Any

from gridquake.runtimes.docker.faults.maker import Maker
from gridquake.runtimes.docker.project import sidecar_of

_STALL_MS = 24 * 3600 * 1000
# To see loss, each peer is sent this many packets.
_PROBES = 20


class Packets(Maker):
    async def inject(self) -> None:
        await self.ask_each("drop", self._ends(), fault=self.fault.id, percent=self.how.percent)

    async def confirm(self) -> bool:
        callers = {host: {"ips": ends["called"]} for host, ends in self._ends().items() if ends["called"]}
        if not self.how.percent:
            return bool(callers) and not any(await self.ask_each("count_answers", callers, times=1))
        answers = await self.ask_each("count_answers", callers, times=_PROBES)
        return sum(answers) < _PROBES * len(self.fault.pairs())

    async def heal(self) -> None:
        await self.ask_each("remove_table", {host: {} for host in self._ends()}, fault=self.fault.id)

    def _ends(self) -> dict[str, dict[str, list[str]]]:
        ends: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"called": [], "callers": []})
        for caller, called in self.fault.pairs():
            ends[caller]["called"].append(self.runtime.ip(called))
            ends[called]["callers"].append(self.runtime.ip(caller))
        return ends


class Toxics(Maker):
    async def inject(self) -> None:
        await asyncio.gather(*map(self.runtime.divert_links, self._proxies()))
        await self._ask("poison")

    async def confirm(self) -> bool:
        answers = await self._ask("is_poisoned")
        return all(in_place for in_place, _ in answers) and any(used for _, used in answers)

    async def heal(self) -> None:
        await self._ask("cure")

    async def _ask(self, request: str) -> list[Any]:
        how = self.how
        kind, attributes = {
            "latency": ("latency", {"latency": _ms(how.delay.seconds), "jitter": _ms(how.jitter.seconds)}),
            "bandwidth": ("bandwidth", {"rate": max(1, how.rate.bytes // 1000)}),
            # Unlike the `timeout` toxic, this delivers what it held when it is removed.
            "stall": ("latency", {"latency": _STALL_MS}),
            "reset": ("reset_peer", {"timeout": 0}),
            "discard": ("timeout", {"timeout": 0}),
            "hang-up": ("limit_data", {"bytes": 0}),
        }[self.fault.primitive]
        streams = ["downstream"] if how.replies_only else ["upstream", "downstream"]
        toxic = {"type": kind, "with": attributes, "streams": streams}
        return await self.ask_each(request, self._proxies(), fault=self.fault.id, toxic=toxic)

    def _proxies(self) -> dict[str, dict[str, Any]]:
        proxies = defaultdict(list)
        for source, destination, port in self.fault.routes(self.runtime.deployment.topology):
            proxies[source].append((self.runtime.ip(destination), port))
        return {host: {"destinations": destinations} for host, destinations in proxies.items()}


class Names(Maker):
    async def inject(self) -> None:
        await self.ask("divert_names", fault=self.fault.id, delay_s=self.how.delay.seconds, fails=self.how.fails)

    async def confirm(self) -> bool:
        # A host's own name is in its hosts file; its sidecar's is not.
        answers = await self.ask_each("look_up", {host: {"name": sidecar_of(host)} for host in self.fault.hosts})
        delay_s = self.how.delay.seconds
        return all(not found or (not self.how.fails and took_s >= delay_s > 0) for found, took_s in answers)

    async def heal(self) -> None:
        await self.ask("remove_table", fault=self.fault.id)


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
