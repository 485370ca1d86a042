"""Carries out many runs, several at a time. Each run is saved as it ends, and a resumed batch repeats no run."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from gridquake.history.errors import InputError
from gridquake.planning.plan import Plan
from gridquake.report import files
from gridquake.report.ending import keep, keeping_the_interrupted
from gridquake.report.saved import set_aside_the_cut_short
from gridquake.report.standing import badness
from gridquake.runner.clusters.supply import ClusterSupply
from gridquake.runner.reruns import run_to_a_verdict
from gridquake.runtimes.protocol import Progress
from gridquake.suites.pool import Pool, usual_at_once
from gridquake.suites.selection import Work
from gridquake.verdicts.result import Result


class _Turn(NamedTuple):
    work: Work
    # The run's place in the batch, such as `3 of 78`.
    place: str


def run_batch(
    planned: Sequence[tuple[Work, Plan]], at_once: int | None, progress: Progress, *, resume: bool
) -> Generator[Result, None, None]:
    """Yields the results in the order of `planned`."""
    setup = planned[0][0].setup
    # A later pass does not undo a violation.
    saved = {it.inputs: it for it in sorted(_saved(setup.out), key=badness)} if resume and setup.out else {}
    earlier = [saved.get(work.inputs) if saved else None for work, _ in planned]
    to_do = [each for each, result in zip(planned, earlier, strict=True) if not result]
    if resume and setup.out:
        set_aside_the_cut_short(setup.out, {work.scenario.label for work, _ in planned})
        progress(f"{len(planned) - len(to_do)} of {len(planned)} runs are in {setup.out} already")
    runs = sum(not plan.lacking for _, plan in to_do)
    numbers = accumulate(not plan.lacking for _, plan in to_do)
    turns = [
        _Turn(work, "" if plan.lacking else f"{n:d} of {runs}") for (work, plan), n in zip(to_do, numbers, strict=True)
    ]
    with (
        ClusterSupply(progress) as supply,
        Pool(setup, min(at_once or usual_at_once(setup, runs), runs), progress) as pool,
    ):
        supply.expect(plan for _, plan in to_do)
        fresh = pool.map(partial(_run, supply if setup.runtime_type.is_slow_to_make else None), turns)
        yield from (result or next(fresh) for result in earlier)


def _saved(out: Path) -> Iterator[Result]:
    """Yields the saved results that are `passed` or `violated`."""
    for path in sorted(out.glob("*/result.json")):
        # A run whose result cannot be read is run again.
        with suppress(InputError):
            if (result := files.load(path.parent)).verdict in ("passed", "violated"):
                yield result


def _run(supply: ClusterSupply | None, turn: _Turn, progress: Progress, stop: threading.Event | None) -> Result:
    work = turn.work
    if work.setup.runtime_type.is_real and turn.place:
        progress(f"running {work.scenario.label} ({turn.place})")
    with keeping_the_interrupted():
        result = run_to_a_verdict(work.setup, work.scenario, progress, stop, supply=supply)
    work.stamp(result)
    return keep(result)
