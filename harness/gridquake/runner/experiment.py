"""Observes one cluster, carries out a test's steps on the cluster, and heals the cluster at the end."""

import asyncio
import errno
import time
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple, assert_never

from gridquake.history.events import Ended, Reply, ShellCommand
from gridquake.history.jsonl import Header
from gridquake.history.secrets import mask
from gridquake.planning.plan import Plan
from gridquake.runner.clusters.live_cluster import LiveCluster
from gridquake.runner.errors import Abandoned
from gridquake.runner.observing.evidence import Evidence
from gridquake.runner.observing.journal import Journal
from gridquake.runner.observing.observers import Observers
from gridquake.runner.publishing import RunFiles
from gridquake.runner.steps.commands import Commands
from gridquake.runner.steps.faults import Faults
from gridquake.runner.steps.lanes import Lanes
from gridquake.runner.steps.waits import Waits
from gridquake.runtimes.protocol import Call, HarnessError, Output
from gridquake.scenario import steps
from gridquake.schedulers.protocol import Scheduler

_RUN_TIMEOUT_S = 300
_CLOSE_LOOK_S = 0.015


class Parts(NamedTuple):
    scheduler: Scheduler
    observers: Observers
    evidence: Evidence
    faults: Faults
    journal: Journal
    commands: Commands


class Experiment:
    def __init__(self, plan: Plan, cluster: LiveCluster, header: Header, files: RunFiles | None) -> None:
        self._files = files
        self._plan = plan
        self._header = header
        self._history = files.history if files else None
        self.cluster = cluster
        self._scheduler: Scheduler | None = None
        self._observers: Observers | None = None
        self._evidence: Evidence | None = None
        # The journal is None until the cluster is ready.
        self.journal: Journal | None = None

    @property
    def parts(self) -> Parts:
        assert self._scheduler and self._observers and self._evidence and self.journal
        return Parts(self._scheduler, self._observers, self._evidence, self._faults, self.journal, self._commands)

    async def start(self) -> None:
        ready = await self.cluster.ready()
        plan, file = self._plan, self._plan.setup.folder.file
        self._runtime = runtime = self.cluster.runtime
        self._scheduler = scheduler = ready.scheduler
        self._header.promises = ready.promises
        self._header.images = runtime.images
        self._header.started_at = time.time() if runtime.is_real else round(asyncio.get_running_loop().time(), 6)
        self.journal = journal = Journal(self._header, self._history, plan)
        self._evidence = Evidence(file.evidence, journal, runtime, self._files)
        self._observers = observers = Observers(journal, scheduler, runtime, self._evidence)
        self._commands = Commands(plan, journal, observers, scheduler)
        self._faults = Faults(plan, journal, observers, runtime)
        self._waits = Waits(plan, journal, observers)
        self._lanes = Lanes(journal, self._waits, self.perform, self._watch_closely)
        await observers.start()
        daemons = [(daemon, host) for host in plan.topology.hosts for daemon in plan.daemons(host)]
        for daemon, host in daemons if "daemons" in plan.seen else ():
            # A daemon that is not being watched could crash unseen, and the run would pass.
            if (host, daemon) not in journal.world.daemons_up:
                raise HarnessError(f"no process on {host} matches the pattern of the {daemon} daemon")
        for event in (*ready.versions, *ready.slots):
            journal.record(event)
        if ready.slots:
            journal.recorder.vouch("slots", ("slots",), 0, journal.recorder.now())

    async def perform(self, step: steps.Step) -> Reply | Output | None:
        self._lanes.raise_failure()
        match step:
            case steps.Together():
                await self._lanes.together(step)
            case steps.When():
                self._lanes.arm(step)
            case steps.Wait():
                await self._waits.wait(step)
            case steps.Expect():
                await self._waits.expect(step)
            case steps.Pause():
                await self.parts.journal.let_pass(step.for_)
            case steps.Settle():
                await self._waits.settle()
            case _:
                assert self.journal
                outcome = await self._act(step)
                self._waits.acted_at = self.journal.recorder.now()
                return outcome
        return None

    async def _watch_closely(self, waiting: Collection[steps.When]) -> None:
        """Observes the cluster more often while `when` steps are waiting, so that those steps do not come late."""
        if not self._runtime.is_real or self._runtime.site:
            return
        # A lost host can be ignored here, because the observers report the loss.
        with suppress(HarnessError):
            while waiting:
                await self._runtime.watch_closely(True)
                while waiting:
                    # Only the reference is asked this often. The `status` of any other scheduler starts a process,
                    # which takes longer than this pause and costs far more.
                    if self._plan.setup.adapter.boot and any(step.job for step in waiting):
                        self.parts.observers.hurry()
                    await asyncio.sleep(_CLOSE_LOOK_S)
                await self._runtime.watch_closely(False)

    async def _act(self, step: steps.Action) -> Reply | Output | None:
        match step:
            case steps.Submit():
                return await self._commands.submit(step)
            case steps.ControlJob():
                return await self._commands.control_jobs(step)
            case steps.ControlHost():
                return await self._commands.control_host(step)
            case steps.Depend():
                return await self._commands.depend(step)
            case steps.Run():
                return await self._run(step)
            case steps.Finish():
                names = [member.name for member in self._plan.members(step, "job", step.job)]
                self._waits.told.update(names)
                await self._runtime.tell(names)
            case steps.Inject():
                await self._faults.inject(step)
            case steps.Heal():
                await self._faults.heal(step)
            case _:
                assert_never(step)
        return None

    async def _run(self, step: steps.Run) -> Output:
        assert self.journal
        self.journal.record(ShellCommand(host := self._plan.host(step, step.host), self._plan.touched_by(step)))
        try:
            async with asyncio.timeout(_RUN_TIMEOUT_S):
                output = await self._runtime.execute(Call(host, step.command, user=step.user))
        except OSError as error:
            raise Abandoned(f"the command on {host} did not end: {str(error) or 'timed out'}") from None
        if output.status and not step.may_fail:
            said = (
                f": {mask(output.stderr).strip()[-500:]}"
                if output.stderr.strip()
                else ", and the step has no `may_fail`"
            )
            raise Abandoned(
                f"the command {mask(step.command)!r:.80} on {host} exited with status {output.status}{said}"
            )
        return output

    async def wind_down(self, *, abandoned: bool) -> None:
        """Heals every fault, and waits until each open promise has been kept or broken."""
        assert self.journal and self._observers
        with suppress(*([Abandoned] if abandoned else [])):
            try:
                await self._lanes.finish(patiently=not abandoned)
            finally:
                await self._faults.heal(steps.Heal())
            if not (abandoned and self.journal.verdicts.count_unaccepted()):
                # The last step may have hung a daemon.
                await self._observers.probe_all()
                await self._waits.settle()
        # Stalls are reported a moment late, and a stall may excuse the last thing that was seen.
        await self._observers.catch_up()
        await self.parts.evidence.finish()
        for version in await self.cluster.read_versions() if self._runtime.deployment.older else ():
            self.journal.record(version)
        if not abandoned:
            self._faults.wasted.require_effects()

    async def end(self, ended: Ended) -> None:
        """Closes the history."""
        if self._observers:
            await self._observers.stop()
        self.journal = journal = self.journal or Journal(self._header, self._history, self._plan)
        ended = Ended("error", describe(journal.failure)) if journal.failure else ended
        journal.record(Ended(ended.how, mask(ended.reason)))


def describe(failure: BaseException) -> str:
    if isinstance(failure, OSError) and failure.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"there is no room left for the run's files: {failure.strerror}"
    return str(failure) if isinstance(failure, HarnessError) else f"{type(failure).__name__}: {failure}"
