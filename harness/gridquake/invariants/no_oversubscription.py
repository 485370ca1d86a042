"""Counts only attempts whose own witnesses show that they were alive at one and the same moment."""

from collections.abc import Iterator
from dataclasses import dataclass

from gridquake.history import events
from gridquake.invariants.base import Invariant, Subscriptions
from gridquake.invariants.world import World


@dataclass(slots=True)
class _Life:
    start: events.Witnessed
    last: events.Witnessed


class NoOversubscription(Invariant):
    name = "no-oversubscription"
    promise = "A host never runs more than its slots."
    needs = (("commands", "faults", "witnesses", "slots"),)
    needs_sole_use = True
    trigger = "a host with all its slots in use"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._lives: dict[str, dict[str, _Life]] = {}

    def subscriptions(self) -> Subscriptions:
        return {events.Witnessed: self._witnessed, events.ProcessSeen: self._process_seen}

    def deadlines(self) -> Iterator[float]:
        return (self.world.calm_at(host) for host, lives in self._lives.items() if len(lives) > self.world.slots[host])

    def _process_seen(self, event: events.ProcessSeen) -> None:
        if event.state == "gone":
            self._lives.get(event.host, {}).pop(event.attempt, None)

    def _witnessed(self, event: events.Witnessed) -> None:
        if event.host not in self.world.slots or self.world.meddled:
            return
        lives, slots = self._lives.setdefault(event.host, {}), self.world.slots[event.host]
        if event.did == "start":
            lives[event.attempt] = _Life(event, event)
            self.triggered += sum(map(self._needs_a_slot, lives.values())) >= slots
        if event.attempt in lives:
            lives[event.attempt].last = event
        if len(lives) > slots:
            self._check(event.host, [life for life in lives.values() if self._needs_a_slot(life)], slots)

    def _needs_a_slot(self, life: _Life) -> bool:
        """Some schedulers lend out a suspended job's slot, and let it go on regardless."""
        job = self.world.job(life.start.job)
        return "suspend" not in job.commanded and bool(job.submission and not job.submission.has_options)

    def _check(self, host: str, lives: list[_Life], slots: int) -> None:
        # An attempt that was given up behind a fault has the recovery time to die in.
        calm_at = self.world.calm_at(host)
        for newest in lives[slots:]:
            moment = max(newest.start.latest, calm_at)
            together = [life for life in lives if life.start.latest <= moment < life.last.earliest]
            if len(together) > slots:
                jobs = ", ".join(life.start.job for life in together[: slots + 1])
                evidence = [event for life in together[: slots + 1] for event in (life.start, life.last)]
                message = f"ran {len(together)} jobs at once, in {slots} slots: {jobs}"
                self.suspect(f"host {host}", message, evidence, ("commands", "faults"), weight=len(together))
