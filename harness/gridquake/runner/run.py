"""Carries out one run, from making its folder to giving its result. Scenario files and Python tests use it."""

import asyncio
import threading
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Literal, NoReturn, TypeVar

from msgspec.structs import replace

from gridquake.history.errors import InputError
from gridquake.history.events import Ended, Event, Reply
from gridquake.history.jsonl import Header
from gridquake.invariants.judge import Judge
from gridquake.invariants.world import World
from gridquake.planning.plan import check_scenario, plan_for
from gridquake.planning.setup import Setup
from gridquake.runner.clusters.live_cluster import LiveCluster
from gridquake.runner.clusters.supply import ClusterSupply
from gridquake.runner.errors import Abandoned, Unsupported
from gridquake.runner.experiment import Experiment, describe
from gridquake.runner.interrupts import uninterrupted
from gridquake.runner.publishing import RunFiles, write_masked
from gridquake.runner.stamps import stamped, unsupported
from gridquake.runtimes.protocol import HarnessError, Output, Progress
from gridquake.scenario.findings import EXPECTATION
from gridquake.scenario.model import Scenario
from gridquake.scenario.steps import Step, flattened
from gridquake.verdicts.result import Result

T = TypeVar("T")
INTERRUPTED = "the run was interrupted"
_NEEDS_ONE_THREAD = (
    "virtual time moves only inside the test's own calls, so `cluster` cannot be called from {} in sim; "
    "use `cluster.together` or `job.when`, or choose another runtime"
)


class CutShort(Exception):
    """Carries the result of an interrupted run. It is attached as the cause of the interruption, such as Ctrl-C."""

    def __init__(self, result: Result) -> None:
        super().__init__(f"{result.name} is {result.verdict}" + f"; its files are in {result.dir}" * bool(result.dir))
        self.result = result


class Run:
    """One run of a test. The cluster starts at the first step. The code that makes a run must call `conclude`."""

    def __init__(
        self,
        setup: Setup,
        scenario: Scenario,
        progress: Progress,
        stop: threading.Event | None = None,
        supply: ClusterSupply | None = None,
    ) -> None:
        self._supply = supply
        self.plan = plan_for(setup, scenario)
        for step in flattened(scenario.steps):
            self.plan.prepare_for(step)
        self.plan.check_topology()
        self._scenario = scenario
        self._began = time.monotonic()
        self._progress = progress
        self._told_to_stop = stop
        # None until the cluster starts, and in a run that saves no files.
        self.files: RunFiles | None = None
        self._live: Experiment | None = None
        self._thread = threading.current_thread()
        self._starting = threading.Lock()
        self._was_called_from_elsewhere = False
        self._result: Result | None = None
        self._ended: Ended | None = None
        # The number of faults that a Python test asked for outside a `with` statement. Such a fault is never made.
        self.faults_unentered = 0

    @property
    def is_over(self) -> bool:
        return self._ended is not None

    @property
    def has_started(self) -> bool:
        return self._live is not None

    def perform(self, step: Step) -> Reply | Output | None:
        """Carries out one step.

        Raises InputError for a mistake in the step, and Unsupported or Abandoned if the test cannot go on.
        """
        self.plan.add(step)
        return self.consult(lambda experiment: experiment.perform(step), step.places.get(""))

    def read(self, reader: Callable[[World], T]) -> T:
        return self.call(lambda experiment: reader(experiment.parts.journal.world))

    def record(self, event: Event) -> None:
        self.call(lambda experiment: experiment.parts.journal.record(event))

    def call(self, work: Callable[[Experiment], T]) -> T:
        """Calls `work` on the cluster's own event loop."""

        async def call(experiment: Experiment) -> T:
            return work(experiment)

        return self.consult(call)

    def end(self, how: Literal["abandoned", "error"], reason: str) -> None:
        """Notes why the run stops early. The first reason is kept, unless the harness fails afterwards."""
        if not self._ended or (how, self._ended.how) == ("error", "abandoned"):
            self._ended = Ended(how, reason)

    def conclude(self) -> Result:
        """Heals the faults, judges the run and removes the cluster."""
        if self.plan.lacking and not self._live:
            return unsupported(self.plan, self._scenario)
        if self.plan.lacking:
            self.end("abandoned", self.plan.lacking[0])
        if self.faults_unentered:
            self.end("abandoned", "a fault was never made: use the fault in a `with` statement")
        try:
            experiment = self._started()
            if not self._ended or self._ended.how != "error":
                with suppress(Abandoned):
                    self._guarded(experiment, experiment.wind_down(abandoned=self.is_over))
        except BaseException as error:
            self.give_up(error)
        return self._finish()

    def give_up(self, error: BaseException) -> NoReturn:
        """Removes the cluster after Ctrl-C or a test's time-out, and raises the same error again."""
        self.end("error", INTERRUPTED)
        if self._live:
            raise error from CutShort(self._finish())
        raise error

    def _finish(self) -> Result:
        try:
            with uninterrupted():
                self._result = self._result or self._stop()
        except BaseException as error:
            raise error from (CutShort(self._result) if self._result else None)
        return self._result

    def _stop(self) -> Result:
        assert self._live
        experiment, cluster, errors = self._live, self._live.cluster, []

        @contextmanager
        def noting_errors() -> Iterator[None]:
            try:
                yield
            except Exception as error:
                errors.append(describe(error))

        result = Result(name=self._scenario.name, case=self._scenario.case, verdict="error")
        with noting_errors(), self.files.history if self.files else nullcontext():
            cluster.driver.call(experiment.end(self._ended or Ended("completed")))
            assert experiment.journal
            result = experiment.journal.verdicts.result()
            if experiment.journal.failure:
                raise experiment.journal.failure
        if self._was_called_from_elsewhere and all(it.invariant == EXPECTATION for it in result.violations):
            # The test may have expected the effect of the very call that was refused.
            result = replace(result, verdict="unsupported", reason=self.plan.lacking[0], violations=[], accepted=False)
        with noting_errors():
            has_failed = not (result.verdict == "passed" or result.accepted or self.plan.lacking)
            if self.plan.setup.keep_failed and has_failed and result.reason != INTERRUPTED:
                result.kept = cluster.driver.call(cluster.runtime.keep())
        with noting_errors():
            cluster.driver.call(cluster.stop(self.files.private_folder() if self.files else None))
        if self.files:
            with noting_errors():
                self.files.publish(keep_cores=self.plan.setup.keep_cores)
        with noting_errors():
            self._supply.give_back(cluster) if self._supply else cluster.remove()
        if errors:
            # The first error is probably the cause of the later errors.
            first = [self._ended.reason] if self._ended and self._ended.how == "error" else []
            result.fail_for("\n".join([*first, *errors]))
        elif result.verdict == "inconclusive" and self.plan.lacking:
            result.verdict = "unsupported"
        result.dir = str(self.files.folder) if self.files else None
        result.took_s = round(time.monotonic() - self._began, 3)
        return stamped(result, self.plan.setup)

    def consult(self, work: Callable[[Experiment], Coroutine[Any, Any, T]], place: str | None = None) -> T:
        """Runs `work` on the cluster's own event loop, and starts the cluster first if necessary."""
        if self._result:
            raise InputError("the test has been judged and its cluster is gone, so a fixture has nothing to tear down")
        if not self.plan.setup.runtime_type.is_real and (caller := self._foreign_caller()):
            self._was_called_from_elsewhere = True
            self.plan.lacking.append(_NEEDS_ONE_THREAD.format(caller))
        if self.plan.lacking:
            raise Unsupported(self.plan.lacking[0])
        experiment = self._started()
        if self._ended:
            raise Abandoned(self._ended.reason)
        return self._guarded(experiment, work(experiment), place)

    def _foreign_caller(self) -> str:
        """Describes the caller if a loop in virtual time cannot run for that caller. Otherwise returns ""."""
        if threading.current_thread() is not self._thread:
            return "another thread"
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return ""
        return "async code"

    def _started(self) -> Experiment:
        # Two threads may take their first steps at once, and must get the same cluster.
        with self._starting:
            return self._live or self._start()

    def _start(self) -> Experiment:
        plan, scenario = self.plan, self._scenario
        roles = {name: host.roles for name, host in plan.topology.hosts.items()}
        header = Header(name=scenario.name, case=scenario.case, tests=plan.tests, roles=roles, shared=plan.shared)
        header.load, header.vital_roles = scenario.load, plan.setup.folder.file.vital_roles
        with uninterrupted():
            if plan.setup.out:
                self.files = RunFiles(plan.setup.out, scenario.label)
            cluster = self._supply.take(plan) if self._supply else LiveCluster(plan, self._progress)
            self._live = experiment = Experiment(plan, cluster, header, self.files)
        with suppress(Abandoned):
            self._guarded(experiment, experiment.start())
        return experiment

    def _guarded(self, experiment: Experiment, work: Coroutine[Any, Any, T], place: str | None = None) -> T:
        try:
            return experiment.cluster.driver.call(work, self._told_to_stop)
        except Abandoned as reason:
            # Only the file's name is recorded, because a history must not depend on where the file is kept.
            self.end("abandoned", f"{Path(place).name}: {reason}" if place else str(reason))
        except Exception as error:
            self.end("error", describe(error))
            if self.files and not isinstance(error, HarnessError):
                with suppress(OSError):
                    write_masked(self.files.folder / "traceback.txt", traceback.format_exc())
        except BaseException:
            self.end("error", INTERRUPTED)
            raise
        assert self._ended
        raise Abandoned(self._ended.reason)


def run_scenario(
    setup: Setup,
    scenario: Scenario,
    progress: Progress = lambda message: None,
    stop: threading.Event | None = None,
    listen: Callable[[Judge], None] | None = None,
    supply: ClusterSupply | None = None,
) -> Result:
    if (plan := check_scenario(setup, scenario)).lacking:
        return unsupported(plan, scenario)
    run = Run(setup, scenario, progress, stop, supply)
    try:
        with suppress(Abandoned):
            if listen:
                run.call(lambda experiment: listen(experiment.parts.journal.judge))
            for step in scenario.steps:
                run.perform(step)
        return run.conclude()
    except BaseException as error:
        run.give_up(error)
