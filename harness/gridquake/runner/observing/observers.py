"""Polls the scheduler, probes its daemons and watches its hosts while the steps run."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from gridquake.history.events import Aspect, Probed, ProbeResult
from gridquake.history.secrets import mask
from gridquake.runner.observing.evidence import Evidence
from gridquake.runner.observing.journal import Journal
from gridquake.runner.observing.watchdog import Watchdog
from gridquake.runtimes.protocol import HarnessError, Runtime
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.protocol import Probe, Scheduler

_LONGEST_ERROR = 200


class Observers:
    def __init__(self, journal: Journal, scheduler: Scheduler, runtime: Runtime, evidence: Evidence) -> None:
        self._journal = journal
        self._recorder = journal.recorder
        self._scheduler = scheduler
        self._runtime = runtime
        self._tasks: list[asyncio.Task[None]] = []
        # For each probe, the time at which its last finished request was sent.
        self._last_sent: dict[tuple[str, str, str], float] = {}
        self._look_now = asyncio.Event()
        self._reply_time_s = journal.limit("reply_time")
        # With twenty polls within the tightest limit, the doubt about an event's time is a small part of that limit.
        tightest_s = min(map(journal.limit, ("effect_time", "start_time", "idle_claim_time")))
        self._least_pause_s = runtime.site.poll_every.seconds if runtime.site else 0
        self._look_every_s = max(min(max(tightest_s / 20, 0.1), 5), self._least_pause_s)
        self._evidence = evidence
        self._sees = tuple(a for a in scheduler.sees(scheduler.file) if a != "claims" or not runtime.shared)
        # The best available record of the jobs' processes.
        self.on_hosts: Aspect = "processes" if "processes" in runtime.sees(runtime.site) else "witnesses"
        self.tick_s = 2.5 * self._look_every_s
        # The time-out is well past the promised time, so a time-out proves that the promise was broken.
        self.timeout_s = 2 * self._reply_time_s

    async def start(self) -> None:
        loops = [self._runtime.watch(self._recorder, self.tick_s), self._tick(), self._look()]
        for loop in (*loops, *map(self._keep_probing, self._scheduler.probes())):
            self._tasks.append(asyncio.create_task(self._guard(loop)))
        if not await self.catch_up():
            raise HarnessError("the cluster was ready, but then could not be observed")

    async def catch_up(self, aspect: Aspect = "jobs", at_least: float = 0.0) -> bool:
        """Waits until the history is up to date. Returns False if the scheduler does not answer in time."""
        now = max(self._recorder.now(), at_least)
        self.hurry()
        return await self._journal.until(
            lambda: self._journal.world.coverage.watched_until(aspect, self.on_hosts, "commands") >= now,
            self.timeout_s + 2 * self.tick_s,
        )

    def hurry(self) -> None:
        self._look_now.set()

    async def probe_all(self) -> None:
        if self._least_pause_s:
            # A site's limit on polling applies here too, so wait for the regular probes and send no extra probes.
            now, sent = self._recorder.now(), self._last_sent
            await self._journal.until(lambda: all(at >= now for at in sent.values()), self.timeout_s + 2 * self.tick_s)
            return
        await asyncio.gather(*map(self._probe_once, self._scheduler.probes()))

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._vouch_for_the_runner()

    async def _guard(self, loop: Coroutine[Any, Any, None]) -> None:
        try:
            await loop
        except Exception as error:
            self._journal.fail(error)

    async def _tick(self) -> None:
        while True:
            self._vouch_for_the_runner()
            await asyncio.sleep(self.tick_s)

    def _vouch_for_the_runner(self) -> None:
        self._recorder.vouch("runner", ("commands", "faults"), 0, self._recorder.now())

    async def _look(self) -> None:
        recorder, previous, unbroken_since = self._recorder, 0.0, None
        loop, watchdog = asyncio.get_running_loop(), Watchdog(self.timeout_s)
        while True:
            self._look_now.clear()
            asked_at = recorder.now()
            try:
                with watchdog:
                    changes = await self._scheduler.look()
            except (OSError, Refusal):
                unbroken_since = None
            else:
                for event in changes:
                    recorder.record("scheduler", event, earliest=previous)
                previous, unbroken_since = asked_at, asked_at if unbroken_since is None else unbroken_since
                recorder.vouch("scheduler", self._sees, unbroken_since, asked_at)
            if self._least_pause_s:
                await asyncio.sleep(self._least_pause_s)
                continue
            due = loop.call_later(self._look_every_s, self._look_now.set)
            await self._look_now.wait()
            due.cancel()

    async def _keep_probing(self, probe: Probe) -> None:
        watchdog, pause_s = Watchdog(self.timeout_s), max(self._reply_time_s / 8, self._least_pause_s)
        while True:
            await self._probe(probe, watchdog)
            await asyncio.sleep(pause_s)

    async def _probe_once(self, probe: Probe) -> None:
        await self._probe(probe, Watchdog(self.timeout_s))

    async def _probe(self, probe: Probe, watchdog: Watchdog) -> None:
        sent_at = self._recorder.now()
        result: ProbeResult = "answered"
        said = ""
        overdue = asyncio.create_task(self._when_overdue(probe)) if self._evidence.wants_hangs else None
        try:
            with watchdog:
                await probe.send()
        except Refusal:
            # A refusal is an answer too.
            pass
        except OSError as error:
            result = "timed-out" if isinstance(error, TimeoutError) else "failed"
            said = mask(str(error))[:_LONGEST_ERROR]
        finally:
            if overdue:
                overdue.cancel()
        self._last_sent[probe[:3]] = sent_at
        self._recorder.record("probe", Probed(probe.daemon, probe.host, probe.request, result, said), earliest=sent_at)
        self._recorder.vouch("probe", ("replies",), 0, sent_at)

    async def _when_overdue(self, probe: Probe) -> None:
        """Runs the `hang` hook once the promise is clearly broken, and no sooner: a debugger stops the daemon."""
        sent_at, overdue_s = self._recorder.now(), 1.25 * self._reply_time_s
        while (left_s := overdue_s - self._journal.elapsed_s(sent_at)) > 0:
            await asyncio.sleep(left_s)
        if not any(probe.host in fault.hosts and not fault.peers for fault in self._journal.world.faults.values()):
            self._evidence.collect("hang", probe.daemon, probe.host)
