"""Generates one run after another, and shrinks each new kind of violation while the other runs go on."""

import shutil
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from math import inf
from random import Random
from typing import Any

from msgspec import Struct, field

from gridquake.explore.draft import Move
from gridquake.explore.generator import Generator
from gridquake.explore.menu import menu_for
from gridquake.explore.pursuit import Find, Lead, pursue
from gridquake.explore.trial import Outcome, Trial, likeness, run_trial
from gridquake.invariants import INVARIANTS
from gridquake.invariants.results import Finding
from gridquake.planning.setup import Setup
from gridquake.runner.stamps import stamped
from gridquake.runtimes.protocol import HarnessError, Progress
from gridquake.suites.pool import Pool
from gridquake.verdicts.result import Result, Verdict

# How many runs in virtual time are generated ahead. The number is fixed, so the findings do not depend on the cores.
_AHEAD = 48
_SHRINK_RUNS = {"real": 24, "virtual": 600}
_CHANCE_TO_EXTEND_A_RUN = 0.25
_MOST_ERRORS_IN_A_ROW = 3
_PROGRESS_EVERY_S = 5


class Tally(Struct):
    # Give this number as the seed to continue the search.
    next_seed: int
    runs: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    # How many runs broke each invariant, and how many runs tested each invariant.
    broken: Counter[str] = field(default_factory=Counter)
    tested: Counter[str] = field(default_factory=Counter)
    # How many situations of each kind were reached.
    situations: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        verdicts = ", ".join(f"{number} {verdict}" for verdict, number in self.verdicts.most_common())
        reached = ", ".join(f"{number} of {kind}s" for kind, number in sorted(self.situations.items()))
        covered = f"{len(self.tested)} invariants put to the test; situations: {reached or 'none'}"
        return f"{self.runs} runs ({verdicts}); {covered}; the next seed is {self.next_seed}"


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
        self._known: set[Hashable] = set()
        # Each run and each pursuit that is under way, oldest first.
        self._pending: dict[Future[Any], Trial | Lead] = {}
        self._errors_in_a_row = 0
        self._told_at = time.monotonic()
        self.tally = Tally(setup.seed)

    def results(self, runs: float, time_s: float, most: float) -> Iterator[Result]:
        """Yields the findings. If there is no finding, yields one result for the whole search."""
        last = None
        for last in self.findings(runs, time_s, most):
            yield last
        if not last:
            seen = self.tally.verdicts
            verdict: Verdict = "error" if seen["error"] else "passed" if seen["passed"] else "inconclusive"
            tested = [
                Finding(name, "held")
                if self.tally.tested[name]
                else Finding(name, "untested", reason="no run put the invariant to the test")
                for name in INVARIANTS
            ]
            result = Result(name="explore", verdict=verdict, reason=str(self.tally), invariants=tested)
            yield stamped(result, self._setup)

    def findings(self, runs: float = inf, time_s: float = inf, most: float = inf) -> Iterator[Result]:
        """Yields each finding. Work that has begun when the time is up is still finished."""
        pending, tally = self._pending, self.tally
        stop_at, last_seed = time.monotonic() + time_s, self._setup.seed + runs
        while most:
            while (
                len(pending) < (self._pool.at_once if self._is_real else _AHEAD)
                and tally.next_seed < last_seed
                and time.monotonic() < stop_at
                and sum(isinstance(work, Lead) for work in pending.values()) < most
            ):
                trial = self._generate(tally.next_seed)
                pending[self._pool.submit(run_trial, trial)] = trial
                tally.next_seed += 1
            if not pending:
                return
            # Runs in virtual time are taken in order, so that the same seed gives the same search.
            done = wait(pending if self._is_real else [next(iter(pending))], return_when=FIRST_COMPLETED).done.pop()
            if isinstance(work := pending.pop(done), Trial):
                self._count(work, done.result())
                self._follow_up(work, done.result())
            elif self._is_news(find := done.result()):
                most -= 1
                yield find.result

    def _generate(self, seed: int) -> Trial:
        random, start = Random(seed), []
        if self._promising and random.random() < _CHANCE_TO_EXTEND_A_RUN:
            earlier = random.choice(self._promising[-200:])
            start = earlier[: random.randint(len(earlier) // 3, len(earlier) - 1)]
        return Trial(replace(self._setup, seed=seed), Generator(self._menu, random, start).draft().moves)

    def _count(self, trial: Trial, outcome: Outcome) -> None:
        tally = self.tally
        tally.runs += 1
        tally.verdicts[outcome.verdict] += 1
        tally.broken.update(sorted({violation.invariant for violation in outcome.violations}))
        tally.tested.update(outcome.tested)
        self._errors_in_a_row = self._errors_in_a_row + 1 if outcome.verdict == "error" else 0
        if self._errors_in_a_row >= _MOST_ERRORS_IN_A_ROW:
            raise HarnessError(outcome.reason)
        if outcome.verdict == "error":
            self._progress(f"seed {trial.setup.seed}: error: {outcome.reason}")
        if new := outcome.situations - self._situations:
            self._situations |= new
            tally.situations.update(situation.split()[0] for situation in sorted(new))
            self._promising.append(trial.moves)
        if time.monotonic() - self._told_at > _PROGRESS_EVERY_S:
            self._told_at = time.monotonic()
            self._progress(str(tally))

    def _follow_up(self, trial: Trial, outcome: Outcome) -> None:
        """Starts to shrink the run's first new violation.

        The other violations are often consequences of the first. An independent violation will come up again in a later
        run.
        """
        new = (it for it in outcome.violations if not it.accepted and likeness(it) not in self._known)
        if violation := next(new, None):
            self._known.add(likeness(violation))
            said = f"{violation.invariant}: {violation.subject} {violation.message}"
            self._progress(f"seed {trial.setup.seed}: {said}; shrinking")
            lead = Lead(trial, violation, self._shrink_runs, self._menu.agents)
            self._pending[self._pool.submit(pursue, lead)] = lead

    def _is_news(self, find: Find) -> bool:
        if find.shape in self._known:
            shutil.rmtree(str(find.result.dir))
            return False
        self._known.add(find.shape)
        return True
