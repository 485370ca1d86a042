"""Runs a scenario again if only a stall of the test machine left it without a verdict."""

import threading
from collections.abc import Callable
from pathlib import Path

from gridquake.invariants.judge import Judge
from gridquake.planning.setup import Setup
from gridquake.runner.clusters.supply import ClusterSupply
from gridquake.runner.run import run_scenario
from gridquake.runner.run_folder import HISTORY_FILE
from gridquake.runtimes.protocol import Progress
from gridquake.scenario.model import Scenario
from gridquake.verdicts.result import Result

MOST_RERUNS = 2


def run_to_a_verdict(
    setup: Setup,
    scenario: Scenario,
    progress: Progress,
    stop: threading.Event | None = None,
    listen: Callable[[Judge], None] | None = None,
    supply: ClusterSupply | None = None,
) -> Result:
    """Runs the scenario, and repeats the run up to MOST_RERUNS times after a stall.

    The result says why each earlier try was set aside. The result's folder keeps the files of the earlier tries.
    """
    result = run_scenario(setup, scenario, progress, stop, listen, supply)
    # A run whose cluster was kept is not repeated, because the user wants to examine that cluster.
    while _only_stalled(result) and len(result.earlier_tries) < MOST_RERUNS and not result.kept:
        progress(f"running {scenario.label} again, because the test machine was too busy for a verdict")
        stalled, result = result, run_scenario(setup, scenario, progress, stop, listen, supply)
        if stalled.dir and result.dir:
            folder = Path(stalled.dir).rename(Path(result.dir, "earlier-try"))
            # The history is renamed, because reports count every folder with a `history.jsonl` as a run.
            (folder / HISTORY_FILE).rename(folder / f"stalled-{HISTORY_FILE}")
        result.earlier_tries = [*stalled.earlier_tries, stalled.reason]
    return result


def _only_stalled(result: Result) -> bool:
    doubtful = [finding for finding in result.invariants if finding.status == "doubtful"]
    is_open = result.verdict != "error" and all(violation.accepted for violation in result.violations)
    return is_open and bool(doubtful) and all(finding.is_stalled for finding in doubtful)
