"""Runs a draft once, and keeps what the search needs from the result."""

import shutil
import threading
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gridquake.explore.draft import Draft, Move
from gridquake.explore.situations import Situations
from gridquake.history.errors import InputError
from gridquake.invariants.results import Violation
from gridquake.planning.setup import Setup
from gridquake.runner.publishing import write_masked
from gridquake.runner.reruns import run_to_a_verdict
from gridquake.runtimes.protocol import Progress
from gridquake.verdicts.result import Verdict


class Trial(NamedTuple):
    setup: Setup
    moves: list[Move]


class Outcome(NamedTuple):
    verdict: Verdict
    reason: str
    violations: list[Violation]
    situations: set[str]
    tested: list[str]

    def breaks(self, invariant: str) -> bool:
        return any(violation.invariant == invariant and not violation.accepted for violation in self.violations)


def run_trial(trial: Trial, progress: Progress, stop: threading.Event | None) -> Outcome:
    situations, setup = Situations(), trial.setup
    # A real run keeps its files unless it passes, because the same outcome may never be seen again.
    setup = setup if setup.runtime_type.is_real else replace(setup, out=None)
    try:
        result = run_to_a_verdict(setup, Draft(trial.moves).scenario(), progress, stop, situations.listen)
    except InputError as error:
        # Shrinking may leave a step that makes no sense.
        return Outcome("unsupported", str(error), [], set(), [])
    if result.dir and result.verdict in ("passed", "unsupported"):
        shutil.rmtree(result.dir)
    elif result.dir:
        write_masked(Path(result.dir, "explore.yaml"), Draft(trial.moves).text("A generated run.", []))
    tested = [finding.invariant for finding in result.invariants if finding.triggered]
    return Outcome(result.verdict, result.reason, result.violations, situations.seen, tested)


def likeness(violation: Violation) -> tuple[str, ...]:
    """Returns a key that is equal for violations that differ only in their jobs, hosts and figures."""
    return violation.invariant, violation.kind, violation.detail
