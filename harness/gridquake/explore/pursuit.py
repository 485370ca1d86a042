"""Turns a violation into a small scenario file, and counts how often that scenario shows the violation."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gridquake.explore.draft import Draft, Move
from gridquake.explore.shrinker import aimed_otherwise, shrink
from gridquake.explore.trial import Trial, run_trial
from gridquake.invariants.results import Violation
from gridquake.runner.publishing import write_masked
from gridquake.runner.run import run_scenario
from gridquake.runtimes.protocol import Progress
from gridquake.verdicts.result import Result

_RATE_RUNS = 6


class Lead(NamedTuple):
    trial: Trial
    violation: Violation
    shrink_runs: int
    agents: list[str]


class Find(NamedTuple):
    result: Result
    # Two findings have the same shape if they have shrunk to the same kinds of step.
    shape: tuple[str, ...]


def pursue(lead: Lead, progress: Progress, stop: threading.Event | None) -> Find:
    (setup, moves), violation = lead.trial, lead.violation
    invariant, is_real = violation.invariant, setup.runtime_type.is_real
    known: dict[tuple[str, int], bool] = {}

    def breaks(moves: list[Move], seed: int) -> bool:
        if is_real or (repr(moves), seed) not in known:
            outcome = run_trial(Trial(replace(setup, seed=seed), moves), progress, stop)
            known[repr(moves), seed] = outcome.breaks(invariant)
        return known[repr(moves), seed]

    def at_the_default_seed(moves: list[Move], seed: int) -> tuple[list[Move], int]:
        """Looks for moves that also fail with seed 0, so that the user does not have to give a seed."""
        ways = [moves, *aimed_otherwise(moves, lead.agents)] if seed and not is_real else []
        return next(((way, 0) for way in ways if breaks(way, 0)), (moves, seed))

    moves, seed = at_the_default_seed(moves, setup.seed)
    moves = shrink(moves, violation, lambda simpler: breaks(simpler, seed), lead.shrink_runs)
    moves, seed = at_the_default_seed(moves, seed)
    shown = sum(breaks(moves, seed + number) for number in range(1, _RATE_RUNS + 1))
    draft, last = Draft(moves), replace(setup, seed=seed)
    result = run_scenario(last, draft.scenario(invariant), progress, stop)
    if not any(it.invariant == invariant for it in result.violations):
        result.verdict, result.accepted, result.violations = "violated", False, [violation]
        result.reason = "the last run did not show the violation again, so this evidence is from the first run"
    path = Path(str(result.dir), f"{invariant}.yaml")
    result.scenario_file, result.reproduced = str(path), (shown, _RATE_RUNS)
    result.replay = last.replay(["gridquake", "run", str(path)])
    remark = f"Found with seed {setup.seed}, and shown again in {shown} of {_RATE_RUNS} runs."
    write_masked(path, draft.text(violation.promise, [remark]))
    acts = (its.get("name", verb) for verb, its in moves if verb not in ("wait", "pause", "settle", "heal"))
    return Find(result, (invariant, *acts))
