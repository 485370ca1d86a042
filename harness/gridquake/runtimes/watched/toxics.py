"""Faults of connections, which Toxiproxy makes."""

import asyncio
from typing import Any

from gridquake.runtimes.watched.maker import Maker, Sidecars

_STALL_MS = 24 * 3600 * 1000


class Toxics(Maker[Sidecars]):
    async def inject(self) -> None:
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
            # Unlike the `timeout` toxic, a `latency` toxic delivers the held data when it is removed.
            "stall": ("latency", {"latency": _STALL_MS}),
            "reset": ("reset_peer", {"timeout": 0}),
            "discard": ("timeout", {"timeout": 0}),
            "hang-up": ("limit_data", {"bytes": 0}),
        }[self.fault.primitive]
        streams = ["downstream"] if how.replies_only else ["upstream", "downstream"]
        toxic = {"type": kind, "with": attributes, "streams": streams}
        proxies = await self.runtime.proxies(self.fault.routes(self.runtime.deployment.topology))
        return await asyncio.gather(
            *(it.ask(request, fault=self.fault.id, toxic=toxic, destinations=its) for it, its in proxies.items())
        )


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
