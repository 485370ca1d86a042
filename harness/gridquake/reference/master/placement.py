"""Gives ready jobs to slots, by making, reusing and releasing claims."""

from collections import OrderedDict
from itertools import count

from ..settings import Settings
from .hosts import Claim, Host
from .jobs import Job
from .policies import Policies
from .pool import Pool
from .queue import Queue, Shape

BACKFILL_RANK = 0


class Placement:
    def __init__(self, queue: Queue, pool: Pool, settings: Settings, policies: Policies, now: float) -> None:
        self._queue = queue
        self._pool = pool
        self._settings = settings
        self._policies = policies
        self._claim_ids = (f"{queue.jobs.revision[0]}-{number}" for number in count(1))
        # Claims are not stored: after a restart, each live attempt gets a new one.
        for job in queue.jobs:
            for address in job.live_hosts:
                self._claim(pool.hosts[address], job, now)

    def place(self, now: float, fetching: Host | None) -> None:
        """Starts ready jobs. Backfill goes only to spare slots of `fetching`, the host that has just asked for work."""
        if not (self._queue.has_ready() or self._pool.idle_claims):
            return
        self._fill(now, fetching)
        if self._release_idle_claims(now):
            self._fill(now, fetching)

    def _fill(self, now: float, fetching: Host | None) -> None:
        for shape, ready in self._queue.ready_by_rank():
            hosts = self._hosts_for(shape, now, fetching)
            emptiest_first, chosen = sorted(hosts, key=lambda host: len(host.claims)), []
            for host in emptiest_first:
                while ready and host not in chosen and self._has_room(host, job := self._next_of(ready), now):
                    chosen.append(host)
                    if len(chosen) == shape.spans:
                        self._start(job, chosen, now)
                        chosen = []
            self._preempt_for(shape, ready, hosts)

    def _next_of(self, ready: OrderedDict[Job, None]) -> Job:
        return next(iter(ready))

    def _start(self, job: Job, hosts: list[Host], now: float) -> None:
        for host in hosts:
            self._take_slot(host, job, now)
        self._queue.start(job, [host.registration.address for host in hosts])
        self._pool.tell_hosts_of(job)

    def _hosts_for(self, shape: Shape, now: float, fetching: Host | None) -> list[Host]:
        hosts = [self._pool.hosts[shape.host]] if shape.host else self._pool.hosts.values()
        return [
            host
            for host in hosts
            if host.takes_work(now)
            and host.registration.local == shape.local
            and (shape.rank != BACKFILL_RANK or host is fetching)
        ]

    def _has_room(self, host: Host, job: Job, now: float) -> bool:
        if self._free_slots(host) > 0:
            return True
        return bool(self._pool.idle_claims and (self._reusable(host, job, now) or self._outranked(host, job)))

    def _free_slots(self, host: Host) -> int:
        return host.registration.slots - len(host.claims)

    def _reusable(self, host: Host, job: Job, now: float) -> Claim | None:
        owner = job.spec.user, job.spec.rank
        own = (claim for claim in host.claims if not claim.busy and (claim.job.spec.user, claim.job.spec.rank) == owner)
        return next((claim for claim in own if not self._worn_out(claim, now)), None)

    def _outranked(self, host: Host, job: Job) -> Claim | None:
        return next((claim for claim in host.claims if not claim.busy and claim.job.spec.rank < job.spec.rank), None)

    def _take_slot(self, host: Host, job: Job, now: float) -> None:
        if claim := self._reusable(host, job, now):
            del self._pool.idle_claims[claim]
            claim.job, claim.idle_since, claim.uses = job, None, claim.uses + 1
            return
        if self._free_slots(host) <= 0 and (outranked := self._outranked(host, job)):
            self._release(outranked)
        self._claim(host, job, now)

    def _preempt_for(self, shape: Shape, ready: OrderedDict[Job, None], hosts: list[Host]) -> None:
        outranked = [c for host in hosts for c in host.claims if c.job.spec.rank < shape.rank and c.busy]
        if not (ready and outranked):
            return
        leaving = sum(1 for claim in outranked if claim.job.progress.ending_as)
        victims = [c for c in outranked if c.job.progress.state == "running" and c.job.spec.rerun]
        victims.sort(key=lambda claim: claim.job.spec.rank)
        for claim in victims[: max(0, len(ready) - leaving)]:
            self._queue.preempt(claim.job)
            self._pool.tell_hosts_of(claim.job)

    def _release_idle_claims(self, now: float) -> bool:
        expired = [claim for claim in self._pool.idle_claims if self._expired(claim, now)]
        for claim in expired:
            self._release(claim)
        return bool(expired)

    def _expired(self, claim: Claim, now: float) -> bool:
        assert claim.idle_since is not None
        waited_enough = now - claim.idle_since >= self._policies.idle_time(claim, self._settings)
        return waited_enough or self._worn_out(claim, now)

    def _worn_out(self, claim: Claim, now: float) -> bool:
        return now - claim.made_at >= self._settings.claim_work_life_s

    def _claim(self, host: Host, job: Job, now: float) -> None:
        host.claims.append(Claim(next(self._claim_ids), host, now, job))

    def _release(self, claim: Claim) -> None:
        claim.host.claims.remove(claim)
        del self._pool.idle_claims[claim]
