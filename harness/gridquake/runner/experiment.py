"""One cluster's life under test: started, observed, put through steps, healed, and removed."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from gridquake.history.events import Ended, Reply
from gridquake.history.jsonl import Header
from gridquake.runner.commands import Commands
from gridquake.runner.errors import Abandoned
from gridquake.runner.faults import Faults
from gridquake.runner.journal import Journal
from gridquake.runner.observers import Observers
from gridquake.runner.plan import Plan
from gridquake.runner.waits import Waits
from gridquake.runtimes.protocol import HarnessError, Output, Progress
from gridquake.scenario import steps
from gridquake.schedulers.protocol import Refusal, Scheduler

_READY_TIMEOUT_S = 120
_READY_POLL_S = 0.1
_RUN_TIMEOUT_S = 300


class Experiment:
    def __init__(self, plan: Plan, header: Header, history: BinaryIO | None, progress: Progress) -> None:
        self._plan = plan
        self._header = header
        self._history = history
        self._runtime = plan.setup.runtime_type(plan.deployment(), progress)
        self._scheduler: Scheduler | None = None
        self._observers: Observers | None = None
        # None until the cluster is ready.
        self.journal: Journal | None = None

    async def start(self) -> None:
        plan, runtime, file = self._plan, self._runtime, self._plan.setup.folder.file
        await runtime.start()
        self._scheduler = scheduler = plan.setup.adapter(file, plan.topology, runtime)
        last_word = "it does not answer"
        try:
            async with asyncio.timeout(_READY_TIMEOUT_S):
                while True:
                    try:
                        await scheduler.check_ready()
                        self._header.promises = await file.resolve_promises(scheduler.setting)
                        break
                    except (OSError, Refusal) as error:
                        last_word = str(error) or "its `ready` command fails"
                        await asyncio.sleep(_READY_POLL_S)
        except TimeoutError:
            raise HarnessError(f"the cluster was not ready after {_READY_TIMEOUT_S} s: {last_word}") from None
        self._header.started_at = time.time() if runtime.is_real else None
        self.journal = journal = Journal(self._header, self._history)
        self._observers = observers = Observers(journal, scheduler, runtime)
        self._commands = Commands(plan, journal, observers, scheduler)
        self._faults = Faults(plan, journal, observers, runtime)
        self._waits = Waits(plan, journal, observers)
        await observers.start()
        for host, daemons in plan.deployment().daemons.items():
            # A daemon that is not being watched could crash unseen, and the run would pass.
            if unseen := [daemon for daemon in daemons if (host, daemon) not in journal.world.daemons_up]:
                raise HarnessError(f"no process on {host} matches the pattern of the {unseen[0]} daemon")

    async def perform(self, step: steps.Step) -> Reply | Output | None:
        match step:
            case steps.Wait():
                await self._waits.wait(step)
            case steps.Expect():
                await self._waits.expect(step)
            case steps.Settle():
                await self._waits.settle()
            case _:
                assert self.journal
                outcome = await self._act(step)
                self._waits.acted_at = self.journal.recorder.now()
                return outcome
        return None

    async def _act(self, step: steps.Step) -> Reply | Output | None:
        match step:
            case steps.Submit():
                return await self._commands.submit(step)
            case steps.ControlJob():
                return await self._commands.control_jobs(step)
            case steps.ControlHost():
                return await self._commands.control_host(step)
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
        host = self._plan.host(step, step.host)
        try:
            async with asyncio.timeout(_RUN_TIMEOUT_S):
                output = await self._runtime.execute(host, ["sh", "-c", step.command], {}, step.user)
        except OSError as error:
            raise Abandoned(f"the command on {host} did not end: {str(error) or 'timed out'}") from None
        if output.status and not step.may_fail:
            raise Abandoned(f"the command on {host} exited with status {output.status}: {output.stderr.strip()}")
        return output

    async def wind_down(self, *, abandoned: bool) -> None:
        """Heals everything, and gives each promise that is still running its time."""
        assert self.journal and self._observers
        with suppress(*([Abandoned] if abandoned else [])):
            await self._faults.heal(steps.Heal())
            if not (abandoned and self.journal.judge.violations()):
                # The last step may have hung a daemon.
                await self._observers.probe_all()
                await self._waits.settle()
        # Stalls are reported a moment late, and one may excuse what was seen last.
        await self._observers.catch_up()

    async def stop(self, ended: Ended, logs: Path | None) -> None:
        try:
            if self._observers:
                await self._observers.stop()
            self.journal = journal = self.journal or Journal(self._header, self._history)
            journal.record(Ended("error", describe(journal.failure)) if journal.failure else ended)
            if self._scheduler:
                await self._scheduler.close()
        finally:
            await self._runtime.stop(logs)


def describe(failure: BaseException) -> str:
    return str(failure) if isinstance(failure, HarnessError) else f"{type(failure).__name__}: {failure}"
