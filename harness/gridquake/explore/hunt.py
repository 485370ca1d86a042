"""Generates runs round after round, and turns each new kind of violation into a small scenario file."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from math import inf
from pathlib import Path
from random import Random

from msgspec import Struct, field

from gridquake.explore.draft import Draft, Move
from gridquake.explore.generator import Generator
from gridquake.explore.menu import menu_for
from gridquake.explore.shrinker import shrink
from gridquake.explore.trial import Outcome, Trial, likeness, run_trial
from gridquake.invariants.judge import Violation
from gridquake.runner.pool import Pool
from gridquake.runner.run import run_scenario
from gridquake.runner.setup import Setup
from gridquake.runner.verdict import Result
from gridquake.runtimes.protocol import HarnessError, Progress

# In virtual time. It does not depend on the number of cores, so neither does what is found.
_ROUND = 64
_SHRINK_RUNS = {"real": 36, "virtual": 600}
_RATE_RUNS = 6
_GOES_ON_FROM_AN_EARLIER_RUN = 0.3
_PROGRESS_EVERY_S = 5


class Tally(Struct):
    # To go on from here, give this as the seed.
    next_seed: int
    runs: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    # How many were reached of each kind.
    situations: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        verdicts = ", ".join(f"{number} {verdict}" for verdict, number in self.verdicts.most_common())
        reached = ", ".join(f"{number} of {kind}s" for kind, number in sorted(self.situations.items()))
        return f"{self.runs} runs ({verdicts}); situations: {reached or 'none'}; the next seed is {self.next_seed}"


class Hunt:
    def __init__(self, setup: Setup, pool: Pool, progress: Progress, shrink_runs: int | None = None) -> None:
        self._setup = setup
        self._pool = pool
        self._progress = progress
        self._is_real = setup.runtime_type.is_real
        self._shrink_runs = _SHRINK_RUNS["real" if self._is_real else "virtual"] if shrink_runs is None else shrink_runs
        self._menu = menu_for(setup)
        self._situations: set[str] = set()
        # The runs that reached a new situation.
        self._promising: list[list[Move]] = []
        self._known: set[object] = set()
        self.tally = Tally(setup.seed)

    def findings(self, runs: float = inf, time_s: float = inf) -> Iterator[Result]:
        """Shrinking is not counted against the time."""
        tally, told_at = self.tally, time.monotonic()
        while tally.runs < runs and time_s > 0:
            began, size = (
                time.monotonic(),
                int(min(2 * self._pool.at_once if self._is_real else _ROUND, runs - tally.runs)),
            )
            trials = [self._generate(seed) for seed in range(tally.next_seed, tally.next_seed + size)]
            outcomes = list(self._pool.map(run_trial, trials))
            time_s -= time.monotonic() - began
            for trial, outcome in zip(trials, outcomes, strict=True):
                self._count(trial, outcome)
            if all(outcome.verdict == "error" for outcome in outcomes):
                raise HarnessError(outcomes[0].reason)
            if time.monotonic() - told_at > _PROGRESS_EVERY_S:
                told_at = time.monotonic()
                self._progress(str(tally))
            for trial, outcome in zip(trials, outcomes, strict=True):
                yield from (it for violation in outcome.violations for it in self._pursue(trial, violation))

    def _generate(self, seed: int) -> Trial:
        random, start = Random(seed), []
        if self._promising and random.random() < _GOES_ON_FROM_AN_EARLIER_RUN:
            earlier = random.choice(self._promising[-200:])
            start = earlier[: random.randint(len(earlier) // 2, len(earlier) - 1)]
        return Trial(self._for_trials(seed), Generator(self._menu, random, start).draft().moves)

    def _for_trials(self, seed: int) -> Setup:
        return replace(self._setup, seed=seed, out=self._setup.out if self._is_real else None)

    def _count(self, trial: Trial, outcome: Outcome) -> None:
        tally = self.tally
        tally.runs, tally.next_seed = tally.runs + 1, trial.setup.seed + 1
        tally.verdicts[outcome.verdict] += 1
        if outcome.verdict == "error":
            self._progress(f"seed {trial.setup.seed}: error: {outcome.reason}")
        if new := outcome.situations - self._situations:
            self._situations |= new
            tally.situations.update(situation.split()[0] for situation in new)
            self._promising.append(trial.moves)

    def _is_new(self, key: object) -> bool:
        known = key in self._known
        self._known.add(key)
        return not known

    def _pursue(self, trial: Trial, violation: Violation) -> Iterator[Result]:
        if not self._is_new(likeness(violation)):
            return
        invariant, setup = violation.invariant, trial.setup
        self._progress(f"seed {setup.seed}: {invariant}: {violation.subject} {violation.message}; shrinking")
        # So that the file fails as it is, with no seed given.
        if not self._is_real and run_trial(Trial(usual := self._for_trials(0), trial.moves), print, None).breaks(
            invariant
        ):
            setup = usual
        moves = shrink(trial.moves, invariant, setup, self._pool, self._shrink_runs)
        if self._is_new((invariant, *((verb, arguments.get("name")) for verb, arguments in moves))):
            yield self._write_up(Draft(moves), violation, setup)

    def _write_up(self, draft: Draft, violation: Violation, setup: Setup) -> Result:
        invariant, kept = violation.invariant, replace(setup, out=self._setup.out)
        again = [Trial(self._for_trials(setup.seed + n), draft.moves) for n in range(1, _RATE_RUNS + 1)]
        shown = sum(outcome.breaks(invariant) for outcome in self._pool.map(run_trial, again))
        result = run_scenario(kept, draft.scenario(invariant), self._progress)
        if not any(it.invariant == invariant for it in result.violations):
            result.verdict, result.accepted, result.violations = "violated", False, [violation]
            result.reason = "the last run did not show it again, so this evidence is from the first"
        path = Path(str(result.dir), f"{invariant}.yaml")
        result.scenario_file, result.reproduced = str(path), (shown, _RATE_RUNS)
        result.replay = kept.replay(["gridquake", "run", str(path)])
        remark = f"Found with seed {setup.seed}, and shown again in {shown} of {_RATE_RUNS} runs."
        path.write_text(draft.text(violation.promise, [remark]), encoding="utf-8")
        return result
