"""One cluster's life under test: started, observed, put through steps, healed, and removed."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from gridquake.history.events import Ended, Reply, ShellCommand, SlotsSeen, VersionSeen
from gridquake.history.jsonl import Header
from gridquake.history.promises import Promise
from gridquake.runner.commands import Commands
from gridquake.runner.errors import Abandoned
from gridquake.runner.evidence import Evidence
from gridquake.runner.faults import Faults
from gridquake.runner.journal import Journal
from gridquake.runner.lanes import Lanes
from gridquake.runner.observers import Observers
from gridquake.runner.plan import Plan
from gridquake.runner.waits import Waits
from gridquake.runtimes.protocol import Call, HarnessError, Output, Progress
from gridquake.scenario import steps
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.protocol import Scheduler

_READY_TIMEOUT_S = 120
_READY_POLL_S = 0.1
_RUN_TIMEOUT_S = 300


class Parts(NamedTuple):
    scheduler: Scheduler
    observers: Observers
    evidence: Evidence
    faults: Faults
    journal: Journal
    commands: Commands


class Experiment:
    def __init__(
        self, plan: Plan, header: Header, history: BinaryIO | None, folder: Path | None, progress: Progress
    ) -> None:
        self._folder = folder
        self._plan = plan
        self._header = header
        self._history = history
        self._runtime = plan.setup.runtime_type(plan.deployment(), progress)
        self._scheduler: Scheduler | None = None
        self._observers: Observers | None = None
        self._evidence: Evidence | None = None
        # None until the cluster is ready.
        self.journal: Journal | None = None

    @property
    def parts(self) -> Parts:
        assert self._scheduler and self._observers and self._evidence and self.journal
        return Parts(self._scheduler, self._observers, self._evidence, self._faults, self.journal, self._commands)

    async def start(self) -> None:
        plan, runtime, file = self._plan, self._runtime, self._plan.setup.folder.file
        await runtime.start()
        self._scheduler = scheduler = plan.setup.adapter(file, plan.topology, runtime)
        self._header.promises = await self._await_promises(scheduler)
        self._header.images = runtime.images
        self._header.started_at = time.time() if runtime.is_real else None
        self.journal = journal = Journal(self._header, self._history, plan)
        self._evidence = Evidence(file.evidence, journal, runtime, self._folder)
        self._observers = observers = Observers(journal, scheduler, runtime, self._evidence)
        self._commands = Commands(plan, journal, observers, scheduler)
        self._faults = Faults(plan, journal, observers, runtime)
        self._waits = Waits(plan, journal, observers)
        self._lanes = Lanes(journal, self._waits, self.perform)
        await observers.start()
        daemons = [(daemon, host) for host in plan.topology.hosts for daemon in plan.daemons(host)]
        for daemon, host in daemons if "daemons" in plan.seen else ():
            # A daemon that is not being watched could crash unseen, and the run would pass.
            if (host, daemon) not in journal.world.daemons_up:
                raise HarnessError(f"no process on {host} matches the pattern of the {daemon} daemon")
        await asyncio.gather(self._note_versions(), self._note_slots())

    async def _note_versions(self) -> None:
        plan, known = self._plan, self._plan.setup.folder.file.daemons
        daemons = [(daemon, it.name) for it in plan.topology.places.values() for daemon in plan.daemons(it.name)]
        await asyncio.gather(*(self._note_version(daemon, host) for daemon, host in daemons if known[daemon].version))

    async def _note_slots(self) -> None:
        assert self.journal
        scheduler, observers, *_ = self.parts
        for host in self._plan.topology.with_role("agent") if "slots" in self._plan.seen else ():
            try:
                async with asyncio.timeout(observers.timeout_s):
                    self.journal.record(SlotsSeen(host, await scheduler.slots(host)))
            except (OSError, Refusal) as error:
                raise HarnessError(f"the slots of {host} could not be read: {error}") from None
        if self.journal.world.slots:
            self.journal.recorder.vouch("slots", ("slots",), 0, self.journal.recorder.now())

    async def _await_promises(self, scheduler: Scheduler) -> dict[str, Promise]:
        """Waits for the cluster to be ready, and reads its settings."""
        site = self._runtime.site
        # A site runs on its own timers, not on the folder's.
        timers_sped_up = 1 if site else scheduler.file.timers_sped_up
        last_word = "it does not answer"
        try:
            async with asyncio.timeout(_READY_TIMEOUT_S):
                while True:
                    try:
                        await scheduler.check_ready()
                        break
                    except (OSError, Refusal) as error:
                        if site:
                            raise HarnessError(f"the site's scheduler gives no status: {error}") from None
                        last_word = str(error)
                        await self._runtime.check_hosts()
                        await asyncio.sleep(_READY_POLL_S)
                return await scheduler.file.resolve_promises(scheduler.setting, timers_sped_up)
        except TimeoutError:
            raise HarnessError(f"the cluster was not ready after {_READY_TIMEOUT_S} s: {last_word}") from None

    async def _note_version(self, daemon: str, host: str) -> None:
        assert self.journal
        scheduler, observers, *_ = self.parts
        try:
            async with asyncio.timeout(observers.timeout_s):
                version = await scheduler.version(daemon, host)
        except (OSError, Refusal, HarnessError) as error:
            version = f"unknown ({error})"
        self.journal.record(VersionSeen(daemon, host, version or "unknown"))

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
                await self._runtime.tell(member.name for member in self._plan.members(step, "job", step.job))
            case steps.Inject():
                await self._faults.inject(step)
            case steps.Heal():
                await self._faults.heal(step)
        return None

    async def _run(self, step: steps.Run) -> Output:
        assert self.journal
        self.journal.record(ShellCommand(host := self._plan.host(step, step.host)))
        try:
            async with asyncio.timeout(_RUN_TIMEOUT_S):
                output = await self._runtime.execute(Call(host, step.command, user=step.user))
        except OSError as error:
            raise Abandoned(f"the command on {host} did not end: {str(error) or 'timed out'}") from None
        if output.status and not step.may_fail:
            raise Abandoned(f"the command on {host} exited with status {output.status}: {output.stderr.strip()}")
        return output

    async def wind_down(self, *, abandoned: bool) -> None:
        """Heals everything, and gives each promise that is still running its time."""
        assert self.journal and self._observers
        with suppress(*([Abandoned] if abandoned else [])):
            try:
                await self._lanes.finish(patiently=not abandoned)
            finally:
                await self._faults.heal(steps.Heal())
            if not (abandoned and self.journal.referee.count_unaccepted()):
                # The last step may have hung a daemon.
                await self._observers.probe_all()
                await self._waits.settle()
        # Stalls are reported a moment late, and one may excuse what was seen last.
        await self._observers.catch_up()
        await self.parts.evidence.finish()
        if self._runtime.deployment.older:
            await self._note_versions()

    async def stop(self, ended: Ended) -> None:
        try:
            if self._observers:
                await self._observers.stop()
            self.journal = journal = self.journal or Journal(self._header, self._history, self._plan)
            journal.record(Ended("error", describe(journal.failure)) if journal.failure else ended)
            if self._scheduler:
                await self._scheduler.close()
        finally:
            await self._runtime.stop(self._folder)


def describe(failure: BaseException) -> str:
    return str(failure) if isinstance(failure, HarnessError) else f"{type(failure).__name__}: {failure}"
