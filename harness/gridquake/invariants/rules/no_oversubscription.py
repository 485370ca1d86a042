"""The rule counts only the attempts whose own witnesses show that they were alive at one and the same moment."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from msgspec import Struct

from gridquake.history import events
from gridquake.invariants.breach import Breach
from gridquake.invariants.dispatch import Subscriptions, While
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
        # The hosts with more lives than slots. Most extra lives are only not yet known to be gone.
        self._crowded: set[str] = set()

    def subscriptions(self) -> Subscriptions:
        signs_of_life: Subscriptions = dict.fromkeys(("beat", "exit", "fork"), While(self._crowded, self._went_on))
        return {"start": self._started, **signs_of_life, events.ProcessSeen: self._process_seen}

    def pending(self, now: float) -> Iterator[Breach]:
        return (Breach("slot-in-use", f"host {host}", -inf, now, hosts=[host], limits=()) for host in self._crowded)

    def _process_seen(self, event: events.ProcessSeen) -> None:
        if event.state == "gone" and (lives := self._lives.get(event.host)):
            lives.pop(event.attempt, None)
            if self._crowded and len(lives) <= self._slots[event.host]:
                self._crowded.discard(event.host)

    def _started(self, event: events.Witnessed) -> None:
        if (slots := self._slots.get(event.host)) is not None:
            lives = self._lives[event.host]
            lives[event.attempt] = _Life(event, event)
            self.triggered += len(lives) >= slots
            if len(lives) > slots:
                self._crowded.add(event.host)

    def _went_on(self, event: events.Witnessed) -> None:
        if event.host in self._crowded and event.attempt in (lives := self._lives[event.host]):
            lives[event.attempt].last = event
            # A life that was never seen to last overlaps nothing.
            lasting = [it for it in lives.values() if it.start.latest < it.last.earliest]
            for newest in lasting[self._slots[event.host] :]:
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
