"""Counts only attempts whose own witnesses show that they were alive at one and the same moment."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from gridquake.history import events
from gridquake.invariants.base import Invariant, Subscriptions
from gridquake.invariants.world import Job, World


class _Life(Struct, gc=False):
    job: Job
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
        self._lives: dict[str, dict[str, _Life]] = defaultdict(dict)

    def subscriptions(self) -> Subscriptions:
        return {events.Witnessed: self._witnessed, events.ProcessSeen: self._process_seen}

    def deadlines(self) -> Iterator[float]:
        return (self.world.calm_at(host) for host, lives in self._lives.items() if len(lives) > self.world.slots[host])

    def _process_seen(self, event: events.ProcessSeen) -> None:
        if event.state == "gone" and event.host in self._lives:
            self._lives[event.host].pop(event.attempt, None)

    def _witnessed(self, event: events.Witnessed) -> None:
        if (slots := self.world.slots.get(event.host)) is None or self.world.meddled:
            return
        lives = self._lives[event.host]
        if event.did == "start":
            lives[event.attempt] = _Life(self.world.job(event.job), event, event)
            self.triggered += len(lives) >= slots and len(self._in_slots(lives)) >= slots
        elif event.attempt in lives:
            lives[event.attempt].last = event
        if len(lives) > slots:
            # Most are only not yet known to be gone, and one that was never seen to last overlaps nothing.
            lasting = [life for life in lives.values() if life.start.latest < life.last.earliest]
            if len(lasting) > slots:
                self._check(event.host, self._in_slots(lives), slots)

    @staticmethod
    def _in_slots(lives: dict[str, _Life]) -> list[_Life]:
        """Some schedulers lend out a suspended job's slot, and let it go on regardless."""
        return [
            life
            for life in lives.values()
            if "suspend" not in (job := life.job).commanded and job.submission and not job.submission.has_options
        ]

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
