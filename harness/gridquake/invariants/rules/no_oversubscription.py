"""The rule counts only the attempts whose own witnesses show that they were alive at one and the same moment."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from msgspec import Struct

from gridquake.history import events
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions
from gridquake.invariants.rules.rule import Rule


class _Life(Struct, gc=False):
    start: events.Witnessed
    last: events.Witnessed


class NoOversubscription(Rule):
    name = "no-oversubscription"
    promise = "A host never runs more jobs than it has slots."
    needs = (("commands", "faults", "witnesses", "slots"),)
    needs_sole_use = True
    trigger = "a host with all its slots in use"

    def begin(self) -> None:
        self._slots = self.world.hosts.slots
        self._lives: dict[str, dict[str, _Life]] = defaultdict(dict)

    def subscriptions(self) -> Subscriptions:
        return {events.Witnessed: self._witnessed, events.ProcessSeen: self._process_seen}

    def pending(self, now: float) -> Iterator[Breach]:
        crowded = (host for host, lives in self._lives.items() if len(lives) > self._slots[host])
        return (Breach("slot-in-use", f"host {host}", -inf, now, hosts=[host], limits=()) for host in crowded)

    def _process_seen(self, event: events.ProcessSeen) -> None:
        if event.state == "gone" and event.host in self._lives:
            self._lives[event.host].pop(event.attempt, None)

    def _witnessed(self, event: events.Witnessed) -> None:
        if (slots := self._slots.get(event.host)) is None:
            return
        lives = self._lives[event.host]
        if event.did == "start":
            lives[event.attempt] = _Life(event, event)
            self.triggered += len(lives) >= slots
        elif event.attempt in lives:
            lives[event.attempt].last = event
        # Most extra lives are only not yet known to be gone. A life that was never seen to last overlaps nothing.
        if (
            len(lives) > slots
            and len(lasting := [it for it in lives.values() if it.start.latest < it.last.earliest]) > slots
        ):
            for newest in lasting[slots:]:
                self._check(event.host, lasting, newest.start.latest)

    def _check(self, host: str, lives: list[_Life], moment: float) -> None:
        together = [life for life in lives if life.start.latest <= moment < life.last.earliest]
        if len(together) <= (slots := self._slots[host]):
            return
        parts = [
            Breach("slot-in-use", "", moment, it.last.earliest, [it.start.job], [host], limits=()) for it in together
        ]
        jobs, until = [life.start.job for life in together], max(part.until for part in parts)
        breach = Breach("oversubscribed", f"host {host}", moment, until, jobs, [host], None, (), (), parts, slots + 1)
        evidence = [event for life in together[: slots + 1] for event in (life.start, life.last)]
        message = f"ran {len(together)} jobs at once, in {slots} slots: {', '.join(jobs[: slots + 1])}"
        self.report(breach, message, evidence, weight=len(together))
