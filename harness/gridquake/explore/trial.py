"""One run of a draft, and what is kept of it."""

import re
import shutil
import threading
from typing import NamedTuple

from gridquake.explore.draft import Draft, Move
from gridquake.explore.situations import Situations
from gridquake.history.errors import InputError
from gridquake.invariants.judge import Violation
from gridquake.runner.run import run_scenario
from gridquake.runner.setup import Setup
from gridquake.runner.verdict import Verdict
from gridquake.runtimes.protocol import Progress


class Trial(NamedTuple):
    setup: Setup
    moves: list[Move]


class Outcome(NamedTuple):
    verdict: Verdict
    reason: str
    violations: list[Violation]
    situations: set[str]

    def breaks(self, invariant: str) -> bool:
        return any(violation.invariant == invariant for violation in self.violations)


def run_trial(trial: Trial, progress: Progress, stop: threading.Event | None) -> Outcome:
    situations = Situations()
    try:
        result = run_scenario(trial.setup, Draft(trial.moves).scenario(), progress, stop, situations.listen)
    except InputError as error:
        # Shrinking may leave a step that makes no sense.
        return Outcome("unsupported", str(error), [], set())
    # What a real run shows may never be seen again, so its files are kept.
    if result.dir and result.verdict in ("passed", "unsupported"):
        shutil.rmtree(result.dir)
    return Outcome(result.verdict, result.reason, result.violations, situations.seen)


def likeness(violation: Violation) -> tuple[str, str]:
    """The same for violations that differ only in names and figures."""
    words = re.sub(r"(?:agent-|j)?[0-9][0-9.]*|, .*|; .*|: .*| by (?:name|address)", "", violation.message)
    return violation.invariant, words
