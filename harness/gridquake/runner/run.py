"""One run, from its folder to its result, for scenario files and Python tests alike."""

import re
import threading
import time
import traceback
from collections.abc import Callable, Coroutine
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeVar

from gridquake import __version__
from gridquake.history.errors import InputError
from gridquake.history.events import Ended, Event, Reply
from gridquake.history.jsonl import Header
from gridquake.invariants.judge import Judge
from gridquake.invariants.world import World
from gridquake.runner.driver import Driver
from gridquake.runner.errors import Abandoned, NoSuchHost, Unsupported
from gridquake.runner.experiment import Experiment, describe
from gridquake.runner.plan import Plan
from gridquake.runner.setup import Setup
from gridquake.runner.verdict import Result
from gridquake.runtimes.protocol import HarnessError, Output, Progress
from gridquake.scenario.model import Scenario
from gridquake.scenario.steps import Step, flattened

T = TypeVar("T")
HISTORY_FILE = "history.jsonl"


class Run:
    """The cluster starts at the first step. Whoever makes a run must `conclude` it."""

    def __init__(
        self, setup: Setup, scenario: Scenario, progress: Progress, stop: threading.Event | None = None
    ) -> None:
        self.plan = Plan(setup, scenario.needs)
        for step in flattened(scenario.steps):
            self.plan.prepare_for(step)
        self._scenario = scenario
        self._began = time.monotonic()
        self._progress = progress
        self._told_to_stop = stop
        self.folder: Path | None = None
        self._history: BinaryIO | None = None
        self._live: tuple[Driver, Experiment] | None = None
        self._ended: Ended | None = None
        # In Python, those that were asked for outside a `with`, and so were never made.
        self.faults_unentered = 0

    @property
    def is_over(self) -> bool:
        return self._ended is not None

    @property
    def has_started(self) -> bool:
        return self._live is not None

    def perform(self, step: Step) -> Reply | Output | None:
        """Raises InputError for a mistake in the step, and Unsupported or Abandoned if the test cannot go on."""
        self.plan.add(step)
        return self.consult(lambda experiment: experiment.perform(step), step.places.get(""))

    def read(self, reader: Callable[[World], T]) -> T:
        return self.call(lambda experiment: reader(experiment.parts.journal.world))

    def record(self, event: Event) -> None:
        self.call(lambda experiment: experiment.parts.journal.record(event))

    def call(self, work: Callable[[Experiment], T]) -> T:
        """On the cluster's own loop."""

        async def call(experiment: Experiment) -> T:
            return work(experiment)

        return self.consult(call)

    def end(self, how: Literal["abandoned", "error"], reason: str) -> None:
        """The first reason stands, unless the harness then fails."""
        if not self._ended or (how, self._ended.how) == ("error", "abandoned"):
            self._ended = Ended(how, reason)

    def conclude(self) -> Result:
        if self.plan.lacking and not self._live:
            return unsupported(self.plan, self._scenario)
        if self.plan.lacking:
            self.end("abandoned", self.plan.lacking[0])
        if self.faults_unentered:
            self.end("abandoned", "a fault was never made: use it in a `with` statement")
        driver, experiment = self._live or self._start()
        try:
            if not self._ended or self._ended.how != "error":
                with suppress(Abandoned):
                    self._guarded(driver, experiment.wind_down(abandoned=self.is_over))
        finally:
            leftovers = self._stop(driver, experiment)
        assert experiment.journal
        result = experiment.journal.referee.result()
        if leftovers:
            result.verdict = "violated" if result.violations else "error"
            result.reason, result.accepted = leftovers, False
        elif result.verdict == "inconclusive" and self.plan.lacking:
            result.verdict = "unsupported"
        result.dir = str(self.folder) if self.folder else None
        result.took_s = round(time.monotonic() - self._began, 3)
        return _stamped(result, self.plan.setup)

    def consult(self, work: Callable[[Experiment], Coroutine[Any, Any, T]], place: str | None = None) -> T:
        if self.plan.lacking:
            raise Unsupported(self.plan.lacking[0])
        driver, experiment = self._live or self._start()
        if self._ended:
            raise Abandoned(self._ended.reason)
        return self._guarded(driver, work(experiment), place)

    def _start(self) -> tuple[Driver, Experiment]:
        plan, scenario = self.plan, self._scenario
        if plan.setup.out:
            self.folder = _new_folder(plan.setup.out, scenario.label)
            self._history = (self.folder / HISTORY_FILE).open("wb")
        roles = {name: host.roles for name, host in plan.topology.hosts.items()}
        header = Header(name=scenario.name, case=scenario.case, tests=plan.tests, roles=roles, shared=plan.shared)
        header.load = scenario.load
        experiment = Experiment(plan, header, self._history, self.folder, self._progress)
        self._live = Driver(plan.setup.runtime_type), experiment
        with suppress(Abandoned):
            self._guarded(self._live[0], experiment.start())
        return self._live

    def _guarded(self, driver: Driver, work: Coroutine[Any, Any, T], place: str | None = None) -> T:
        try:
            return driver.call(work, self._told_to_stop)
        except Abandoned as reason:
            # Only the file's name: a history must not depend on where the file is kept.
            self.end("abandoned", f"{Path(place).name}: {reason}" if place else str(reason))
        except Exception as error:
            self.end("error", describe(error))
            if self.folder and not isinstance(error, HarnessError):
                (self.folder / "traceback.txt").write_text(traceback.format_exc(), encoding="utf-8")
        except BaseException:
            self.end("error", "the run was interrupted")
            raise
        assert self._ended
        raise Abandoned(self._ended.reason)

    def _stop(self, driver: Driver, experiment: Experiment) -> str:
        """Returns what went wrong, if anything did."""
        try:
            driver.call(experiment.stop(self._ended or Ended("completed")))
        except Exception as error:
            return f"the run was not cleanly ended: {describe(error)}"
        finally:
            driver.close()
            if self._history:
                with suppress(OSError):
                    self._history.close()
        return ""


def check_scenario(setup: Setup, scenario: Scenario) -> Plan:
    """Finds every mistake that can be found without a cluster."""
    plan = Plan(setup, scenario.needs)
    try:
        for step in scenario.steps:
            plan.add(step)
    except NoSuchHost as error:
        if not scenario.built_in:
            raise
        plan.lacking.append(f"it needs a host {error.name}, and this cluster has none")
    return plan


def run_scenario(
    setup: Setup,
    scenario: Scenario,
    progress: Progress = lambda message: None,
    stop: threading.Event | None = None,
    listen: Callable[[Judge], None] | None = None,
) -> Result:
    if (plan := check_scenario(setup, scenario)).lacking:
        return unsupported(plan, scenario)
    run = Run(setup, scenario, progress, stop)
    try:
        with suppress(Abandoned):
            if listen:
                run.call(lambda experiment: listen(experiment.parts.journal.judge))
            for step in scenario.steps:
                run.perform(step)
    except KeyboardInterrupt:
        run.end("error", "the run was interrupted")
        run.conclude()
        raise
    return run.conclude()


def unsupported(plan: Plan, scenario: Scenario) -> Result:
    reason = "; ".join(dict.fromkeys(plan.lacking))
    return _stamped(Result(name=scenario.name, case=scenario.case, verdict="unsupported", reason=reason), plan.setup)


def _stamped(result: Result, setup: Setup) -> Result:
    result.scheduler, result.runtime, result.seed = setup.scheduler, setup.runtime, setup.seed
    choices = {name: getattr(setup, name) for name in ("defect", "variant", "hosts", "rough_network")}
    result.choices = {name: str(value) for name, value in choices.items() if value}
    result.gridquake_version, result.ended_at = __version__, round(time.time(), 3)
    return result


def _new_folder(out: Path, label: str) -> Path:
    stem = "-".join([*re.findall(r"\w+", label[:100], re.ASCII), time.strftime("%Y%m%d-%H%M%S")])
    try:
        out.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            with suppress(FileExistsError):
                (folder := out / (stem if number == 1 else f"{stem}-{number}")).mkdir()
                break
    except OSError as error:
        raise InputError(f"{out}: cannot keep results here: {error.strerror}") from None
    return folder
