"""Tests the invariants: each defect of the reference must be caught, and each correct build must pass."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from msgspec import Struct

from gridquake.planning.setup import Setup
from gridquake.runner.reruns import run_to_a_verdict
from gridquake.runtimes.protocol import Progress
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.model import Scenario
from gridquake.schedulers.reference import DEFECTS, VARIANTS
from gridquake.suites.pool import Pool, usual_at_once
from gridquake.suites.selection import built_in_scenarios
from gridquake.suites.sweeps import SWEEPS, sweep_scenarios
from gridquake.verdicts.result import Result


class Trial(Struct):
    """The outcome of one scenario on one build, over all the seeds."""

    scenario: str
    # The defect is None for the clean build and its legal variants.
    defect: str | None
    seeds: int = 0
    runs: int = 0
    # The reason why the scenario cannot run in this runtime.
    unsupported: str = ""
    # A run in which the defect was caught.
    example: Result | None = None
    # The runs that did not end as they must.
    failures: list[Result] = []


def selftest(setup: Setup, seeds: int, progress: Progress, *, sweeps: bool) -> Iterator[Trial]:
    trials = [Trial(defect.scenario, name) for name, defect in DEFECTS.items()]
    trials += [Trial(name, None) for name in [*scenario_files(), *(SWEEPS if sweeps else ())]]
    with Pool(setup, usual_at_once(setup, len(trials) if seeds > 2 else 1), progress) as pool:
        yield from pool.map(partial(_try, setup, seeds), trials)


def _try(setup: Setup, seeds: int, trial: Trial, progress: Progress, stop: threading.Event | None) -> Trial:
    for seed in range(setup.seed, setup.seed + seeds):
        seeded = replace(setup, seed=seed)
        # Each seed runs a different sample of a sweep, so many seeds cover the whole sweep.
        is_sweep = trial.scenario in SWEEPS
        scenarios = (
            sweep_scenarios(trial.scenario, seeded, whole=False) if is_sweep else built_in_scenarios(trial.scenario)
        )
        for build in _builds(trial, seeded):
            results = []
            for scenario in scenarios:
                results.append(result := _run(build, scenario, progress, stop))
                if trial.defect and _catches(result, trial.defect):
                    break
            if all(result.verdict == "unsupported" for result in results):
                trial.unsupported = results[0].reason
                return trial
            trial.runs += len(results := [result for result in results if result.verdict != "unsupported"])
            if not trial.defect:
                trial.failures += [result for result in results if result.verdict != "passed"]
            elif _catches(results[-1], trial.defect):
                trial.example = trial.example or results[-1]
            else:
                trial.failures.append(results[0])
        trial.seeds += 1
    return trial


def _builds(trial: Trial, setup: Setup) -> list[Setup]:
    if trial.defect:
        return [replace(setup, defect=trial.defect)]
    if setup.runtime_type.is_real:
        return [setup]
    # Each seed also runs one of the legal variants, in turn, on a network that delays, repeats and reorders messages.
    variants = [None, *VARIANTS]
    return [setup, replace(setup, variant=variants[setup.seed % len(variants)], rough_network=True)]


def _run(setup: Setup, scenario: Scenario, progress: Progress, stop: threading.Event | None) -> Result:
    result = run_to_a_verdict(setup, scenario, progress, stop)
    result.replay = setup.replay(["gridquake", "run", scenario.label])
    return result


def _catches(result: Result, name: str) -> bool:
    defect, reported = DEFECTS[name], {violation.invariant for violation in result.violations}
    return (any if defect.any_suffices else all)(invariant in reported for invariant in defect.invariants)
