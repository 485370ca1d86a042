"""The master's listener. Requests take turns, and each change is saved before it is reported to anyone."""

import asyncio
from functools import partial
from itertools import count
from math import inf

from .. import api
from ..machine import Machine
from ..rpc import Refused
from ..settings import MASTER_PORT, Settings
from .change import Change
from .hosts import Host
from .parts import Parts

_BATCH_S = 0.005


class Master:
    def __init__(self, machine: Machine, settings: Settings, parts: Parts) -> None:
        self._machine = machine
        self._settings = settings
        self._policies = policies = parts.policies
        self._tasks = asyncio.TaskGroup()
        self._turn = asyncio.Lock()
        # Keep the loop, because each call of `get_running_loop` costs a system call.
        self._loop = asyncio.get_running_loop()
        self._unplaced, self._batch_ends_at = False, -inf
        self._store = store = parts.store(machine.open_database(), settings.release)
        self._commit = policies.committer(store)
        start_count, now = store.count_start(), self._now()
        self._order_revisions = ((start_count, number) for number in count(1))
        self._queue = parts.queue(parts.jobs(store, start_count), settings, policies, now)
        self._pool = parts.pool(store, self._queue, settings, policies, machine.log, now)
        self._placement = parts.placement(self._queue, self._pool, settings, policies, now)
        self._announcement = dict(store.load("text", str)).get("announcement", "")

    async def run(self) -> None:
        handlers = [
            api.SUBMIT.served_by(self._submit, self._tasks),
            api.CONTROL_JOBS.served_by(self._control_jobs, self._tasks),
            api.CONTROL_HOST.served_by(self._control_host, self._tasks),
            api.DEPEND.served_by(self._depend, self._tasks),
            api.ANNOUNCE.served_by(self._announce, self._tasks),
            api.STATUS.served_by(self._status, self._tasks),
            api.GET_SETTINGS.served_by(self._get_settings, self._tasks),
            api.RECONFIGURE.served_by(self._reconfigure, self._tasks),
            api.HEARTBEAT.served_by(self._heartbeat, self._tasks),
        ]
        async with self._tasks, self._machine.transport.serve(MASTER_PORT, dict(handlers)):
            self._machine.log("listening")
            while True:
                await asyncio.sleep(self._settings.heartbeat_s / 4)
                async with self._change():
                    self._pool.give_up_on_silent_hosts(self._now())
                    self._queue.end_backoffs(self._now())

    def _now(self) -> float:
        return self._loop.time()

    def _change(self, caller: str = "", *, gathers: bool = False) -> Change:
        return Change(self._turn, self._commit, partial(self._follow_up, caller, gathers))

    async def _follow_up(self, caller: str, gathers: bool) -> None:
        """Places ready jobs, commits, and then sends orders to the hosts whose orders have changed."""
        self._unplaced = True
        # Requests that arrived together make their changes now, and one commit serves them all.
        await asyncio.sleep(self._gathering_s() if gathers else 0)
        async with self._turn:
            if (fetching := self._pool.hosts.get(caller)) or self._unplaced:
                self._placement.place(self._now(), fetching)
                self._unplaced = False
            self._commit()
            hosts, self._pool.with_new_orders = self._pool.with_new_orders, {}
            for host in hosts:
                # The caller gets its orders in the reply. A lost host gets them at its next heartbeat.
                if host is not fetching and not host.lost:
                    await self._policies.dispatch(partial(self._deliver, host), self._tasks)

    async def _deliver(self, host: Host) -> None:
        self._commit()
        try:
            await api.DISPATCH.call(
                self._machine.transport,
                host.registration.address,
                host.orders(next(self._order_revisions)),
                self._settings.dispatch_timeout_s,
            )
        except OSError:
            await self._undelivered(host)

    async def _undelivered(self, host: Host) -> None:
        # A dispatch only saves time: the reply to the next heartbeat carries the same orders.
        self._machine.log(f"no answer from {host.registration.address}")

    async def _heartbeat(self, beat: api.Heartbeat) -> api.Orders:
        async with self._change(caller=beat.address):
            host = self._pool.hear(beat, self._now())
        return host.orders(next(self._order_revisions))

    def _gathering_s(self) -> float:
        """Returns how long a submit waits for its batch to end. A submit that comes alone does not wait."""
        now = self._loop.time()
        if now > self._batch_ends_at:
            self._batch_ends_at = now + (_BATCH_S if now < self._batch_ends_at + _BATCH_S else 0)
        return self._batch_ends_at - now

    async def _submit(self, spec: api.Submit) -> api.Submitted:
        async with self._change(gathers=True):
            if spec.host:
                spec.host = self._pool.address_of(spec.host, local=spec.local)
            elif spec.local:
                raise Refused("a local job must name its submit host")
            submitted = self._queue.submit(spec, self._now())
            self._machine.log(f"cluster {submitted.cluster}: {spec.count} job(s) of {spec.user}")
        return submitted

    async def _control_jobs(self, command: api.ControlJobs) -> api.Done:
        async with self._change():
            self._machine.log(f"{command.action} by {command.by} {command.target}")
            jobs = self._queue.control(command)
            for job in jobs:
                self._pool.tell_hosts_of(job)
        return api.Done(f"{command.action}: done for {len(jobs)} job(s)")

    async def _control_host(self, command: api.ControlHost) -> api.Done:
        async with self._change():
            self._machine.log(f"{command.action} by {command.by} {command.target}")
            self._pool.control(command)
        return api.Done(f"{command.action}: done for {command.target}")

    async def _reconfigure(self, _: api.Empty) -> api.Done:
        async with self._change():
            self._pool.reconfigure()
        return api.Done("reconfigured")

    async def _depend(self, command: api.Depend) -> api.Done:
        async with self._change():
            self._queue.depend(command)
        return api.Done(f"job {command.job} waits for {len(command.after)} more")

    async def _announce(self, announcement: api.Announce) -> api.Empty:
        async with self._change():
            self._announcement = announcement.text
            self._store.save("text", "announcement", announcement.text)
        return api.Empty()

    async def _status(self, query: api.StatusQuery) -> api.Status:
        async with self._turn:
            self._commit()
            jobs = self._queue.jobs
            return api.Status(
                jobs.revision,
                self._announcement,
                [job.view() for job in jobs.changed_since(query.changed_since)],
                [host.view() for host in self._pool.hosts.values() if host.claims or query.idle_hosts],
            )

    async def _get_settings(self, _: api.Empty) -> Settings:
        return self._settings
