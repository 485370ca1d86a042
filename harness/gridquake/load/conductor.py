"""Takes a load run through its stages: a steady load, a load with a fault in the middle, or a ramp."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from itertools import count
from math import inf

from gridquake.figures.assessment import AFTER, BEFORE, DURING
from gridquake.history.events import GivingUp, LoadStage
from gridquake.load.gateway import Gateway
from gridquake.load.options import Load, host_order
from gridquake.load.strain import Strain
from gridquake.load.turns import Turn
from gridquake.planning.plan import Plan
from gridquake.runner.errors import Abandoned
from gridquake.runner.experiment import Parts
from gridquake.runtimes.protocol import HarnessError, Progress
from gridquake.scenario import steps

_TICK_S, _STRAIN_EVERY_S, _PROGRESS_EVERY_S = 0.1, 0.5, 5
_USERS_TIMEOUT_S = 60
# Each command has its own deadline, which grows with the number of jobs. This limit is far beyond those deadlines.
_COMMANDS_TIMEOUT_S = 1800
# A ramp doubles its rate until a stage fails. It then halves the gap between the good and the bad rate this many times.
_NARROWINGS, _MOST_STAGES = 2, 20


class Conductor:
    def __init__(
        self, load: Load, plan: Plan, parts: Parts, gateway: Gateway, locust: asyncio.Future[None], progress: Progress
    ) -> None:
        """The future `locust` is done when locust has ended."""
        self._load = load
        self._plan = plan
        self._parts = parts
        self._journal = parts.journal
        self._now = parts.journal.recorder.now
        self._gateway = gateway
        self._locust = locust
        self._progress = progress
        assert parts.journal.verdicts.assessor
        self._assessor = parts.journal.verdicts.assessor

    async def conduct(self) -> None:
        load = self._load
        await self._await_users()
        if load.is_ramp:
            await self._ramp()
            return
        async with self._offering(BEFORE if load.fault else "steady", load.rate):
            await (self._strike() if load.fault else self._let_pass(load.time_s or inf))

    async def _await_users(self) -> None:
        # A user's own locust has no deadline, because it may wait for a click and may start its users slowly.
        wanted, give_up_at = (1, inf) if self._load.socket else (self._load.users, self._now() + _USERS_TIMEOUT_S)
        while self._gateway.users.total() < wanted:
            if not await self._let_pass(_TICK_S):
                raise Abandoned("locust stopped before any user had begun")
            if self._now() > give_up_at:
                raise HarnessError(f"locust's users had not all begun after {_USERS_TIMEOUT_S} s")

    async def _strike(self) -> None:
        assert self._load.time_s
        third_s, end = self._load.time_s / 3, self._now() + self._load.time_s
        if not await self._let_pass(third_s):
            raise Abandoned("locust stopped before the fault was due")
        self._begin(DURING, self._load.rate)
        await self._parts.faults.inject(self._load.fault_step())
        if self._journal.world.faults:
            await self._let_pass(third_s)
            await self._parts.faults.heal(steps.Heal())
        self._begin(AFTER, self._load.rate)
        await self._let_pass(max(third_s, end - self._now()))

    async def _ramp(self) -> None:
        assert self._load.time_s
        rate, held, failed, narrowings = self._load.rate or 1.0, 0.0, inf, 0
        for _ in range(_MOST_STAGES):
            async with self._offering(f"{rate:g}/s", rate):
                if not await self._let_pass(self._load.time_s):
                    raise Abandoned("locust stopped before the ramp had ended")
            flaws = self._assessor.flaws_of_last_stage()
            self._progress(f"{rate:g}/s: {'; '.join(flaws) or 'held'}")
            held, failed = (held, rate) if flaws else (rate, failed)
            narrowings += failed < inf
            if narrowings > _NARROWINGS or self._journal.verdicts.count_unaccepted():
                return
            if (site := self._plan.setup.site) and self._now() + self._load.time_s > site.wall_time.seconds / 2:
                self._progress("another stage would take the ramp past half of the site's wall_time")
                return
            rate = 2 * rate if failed == inf else float(f"{(held + failed) / 2:.3g}")

    @asynccontextmanager
    async def _offering(self, stage: str, rate: float | None) -> AsyncIterator[None]:
        self._begin(stage, rate)
        self._gateway.open()
        tasks = [asyncio.create_task(self._pace(self._turns(rate))), asyncio.create_task(self._watch())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            missed = self._gateway.close()
            self._journal.record(LoadStage(missed=len(missed), missed_since=min(missed, default=0)))
        await self._clear_the_queue()

    def _begin(self, stage: str, rate: float | None) -> None:
        trace = self._load.trace
        mean_rate = len(trace) / (self._load.time_s or inf) if trace else rate
        self._journal.record(LoadStage(stage, mean_rate))

    def _turns(self, rate: float | None) -> Iterator[Turn]:
        start = self._now()
        if rate:
            return (Turn(start + number / rate) for number in count())
        return (Turn(start + job.submitted_at, job.ran_s, job.owner) for job in self._load.trace)

    async def _pace(self, turns: Iterator[Turn]) -> None:
        for turn in turns:
            if (early_s := turn.due_at - self._now()) > 0:
                await asyncio.sleep(early_s)
            self._gateway.turns.offer(turn)

    async def _watch(self) -> None:
        gateway, strain, told_at = self._gateway, Strain(), self._now()
        strain.read(gateway.users, 0, 0)
        while True:
            since = self._now()
            await asyncio.sleep(_STRAIN_EVERY_S)
            seen = strain.read(gateway.users, gateway.users.total(), gateway.outstanding.held_at)
            self._journal.record(seen, since)
            if since - told_at > _PROGRESS_EVERY_S:
                told_at, stage, submitted = (
                    since,
                    self._assessor.meter.marks[-1].name,
                    self._journal.world.commands.jobs_submitted,
                )
                self._progress(f"{stage}: {submitted} jobs submitted, {len(gateway.outstanding.jobs)} outstanding")

    async def _let_pass(self, seconds: float) -> bool:
        """Lets the time pass, and returns whether locust kept running for the whole time."""
        end = self._now() + seconds
        while not self._locust.done() and (left_s := end - self._now()) > 0:
            await asyncio.wait([self._locust], timeout=min(left_s, _TICK_S))
            if self._journal.failure:
                raise self._journal.failure
        return not self._locust.done() or bool(self._locust.result())

    async def _clear_the_queue(self) -> None:
        """Waits for the remaining jobs, and cancels the jobs that take too long.

        The wait is longer than any threshold allows, so cancelling a job cannot make a figure pass.
        """
        gateway, journal = self._gateway, self._journal
        if not await journal.until(lambda: gateway.is_idle, 2 * self._parts.observers.timeout_s + _COMMANDS_TIMEOUT_S):
            raise HarnessError("the users' last commands have neither been answered nor given up")
        for host in sorted(gateway.drained):
            await gateway.perform(host_order(self._plan, "undrain", host))
        thresholds = [it for it in self._assessor.thresholds if it.is_a_time and it.is_about_jobs]
        limits = [it.limit(journal.world.limits) for it in thresholds]
        usual_s = min(journal.limit("start_time"), self._load.time_s or inf)
        longest_s = max([usual_s, *(limit for limit in limits if limit < inf)])
        if not await journal.until(lambda: not gateway.outstanding.jobs, 1.1 * longest_s):
            await self._cancel_the_rest()
            await journal.until(lambda: not gateway.outstanding.jobs, journal.limit("effect_time"))
        await self._parts.observers.catch_up()

    async def _cancel_the_rest(self) -> None:
        self._journal.record(GivingUp())
        plan, jobs = self._plan, list(self._gateway.outstanding.jobs)
        if plan.can("cancel by user") and plan.has_own_users:
            one_of_each = {plan.requests[job.partition(".")[0]].user: job for job in jobs}
            cancels = [steps.ControlJob(job=job, by="user", may_fail=True) for job in one_of_each.values()]
        else:
            cancels = [steps.ControlJob(job=job, may_fail=True) for job in jobs if plan.can("cancel by job")]
        for step in cancels:
            await self._gateway.perform(steps.with_verb(step, "cancel"))
