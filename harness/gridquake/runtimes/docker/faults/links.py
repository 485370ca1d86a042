"""Faults of the network: nftables for packets, and a relay for names."""

from collections import defaultdict
from typing import Any

from gridquake.runtimes.docker.composition import sidecar_of
from gridquake.runtimes.docker.engine import is_podman
from gridquake.runtimes.docker.faults.maker import ContainerMaker
from gridquake.runtimes.protocol import CannotMake

# Nothing listens here, so a reachable peer refuses at once.
_CLOSED_PORT = 9
# To see loss, each peer is sent this many packets.
_PROBES = 20


class Packets(ContainerMaker):
    async def inject(self) -> None:
        await self.ask_each("drop", self._ends(), fault=self.fault.id, percent=self.how.percent)

    async def confirm(self) -> bool:
        times = _PROBES if self.how.percent else 1
        calls = {
            it: {"sockets": [(ip, _CLOSED_PORT) for ip in ends["called"]] * times} for it, ends in self._ends().items()
        }
        answers, sent = sum(await self.ask_each("count_answers", calls)), times * len(self.fault.pairs())
        return answers < sent and (bool(self.how.percent) or not answers)

    async def heal(self) -> None:
        await self.ask_each("remove_table", {host: {} for host in self._ends()}, fault=self.fault.id)

    def _ends(self) -> dict[str, dict[str, list[str]]]:
        ends: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"called": [], "callers": []})
        for caller, called in self.fault.pairs():
            ends[caller]["called"].append(self.runtime.ip(called))
            ends[called]["callers"].append(self.runtime.ip(caller))
        return ends


class CutOff(ContainerMaker):
    """Cuts off agents in packs. Each agent has its own port, on which it listens and at which it calls the master."""

    async def inject(self) -> None:
        await self._ask_everywhere("drop_ports", ports=[port for _, port in self._sockets()])

    async def confirm(self) -> bool:
        master = self.runtime.deployment.topology.with_role("master")[0]
        calls: dict[str, dict[str, list[tuple[str, int]]]] = defaultdict(lambda: {"sockets": []})
        for pack, port in self._sockets():
            calls[master]["sockets"].append((self.runtime.ip(pack), port))
            calls[pack]["sockets"].append((self.runtime.ip(master), port))
        return not any(await self.ask_each("count_answers", calls))

    async def heal(self) -> None:
        await self._ask_everywhere("remove_table")

    def _sockets(self) -> list[tuple[str, int]]:
        return [(it.place, it.port) for it in map(self.runtime.deployment.topology.hosts.__getitem__, self.fault.hosts)]

    async def _ask_everywhere(self, request: str, **arguments: Any) -> None:
        await self.ask_each(request, {place: {} for place in self.runtime.channels}, fault=self.fault.id, **arguments)


class Names(ContainerMaker):
    async def inject(self) -> None:
        if await self.runtime.in_thread(is_podman):
            raise CannotMake("only Docker's name service can be made slow or failing, and not Podman's")
        await self.ask("divert_names", fault=self.fault.id, delay_s=self.how.delay.seconds, fails=self.how.fails)

    async def confirm(self) -> bool:
        # A host's own name is in its hosts file; its sidecar's is not.
        answers = await self.ask_each("look_up", {host: {"name": sidecar_of(host)} for host in self.fault.hosts})
        delay_s = self.how.delay.seconds
        return all(not found or (not self.how.fails and took_s >= delay_s > 0) for found, took_s in answers)

    async def was_met(self) -> bool:
        return any(await self.ask("were_names_asked", fault=self.fault.id))

    async def heal(self) -> None:
        await self.ask("remove_table", fault=self.fault.id)
