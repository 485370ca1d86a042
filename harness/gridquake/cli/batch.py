"""Many runs: several at a time, each saved as it ends, and none made twice when a batch is resumed."""

import os
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import msgspec

from gridquake.report import files
from gridquake.runner.run import run_scenario
from gridquake.runner.setup import Setup
from gridquake.runner.suite import Work
from gridquake.runner.verdict import Result
from gridquake.runtimes.protocol import Progress

# Real clusters mostly wait.
_CLUSTERS_AT_ONCE = 4
# Fewer simulations than this are over before a pool of processes has started.
_WORTH_A_POOL = 40


def run_batch(
    works: Sequence[Work], at_once: int | None, progress: Progress, *, resume: bool
) -> Generator[Result, None, None]:
    """In the order given."""
    out = works[0].setup.out
    saved = dict(_saved(out)) if resume and out else {}
    earlier = [saved.get((work.replay, *work.scenario.case.values())) for work in works]
    to_do = [work for work, result in zip(works, earlier, strict=True) if not result]
    if resume:
        progress(f"{len(works) - len(to_do)} of {len(works)} runs are in {out} already")
    with closing(_run_all(to_do, at_once or _usual_at_once(works[0].setup, len(to_do)), progress)) as fresh:
        yield from (result or next(fresh) for result in earlier)


def _saved(out: Path) -> Iterator[tuple[tuple[str | None, ...], Result]]:
    """Those that reached a verdict on the scheduler. The command that replays a run holds all its choices."""
    for path in sorted(out.glob("*/result.json")):
        # A batch that was killed may have left half a file.
        with suppress(msgspec.DecodeError):
            if (result := files.load(path.parent)).verdict in ("passed", "violated"):
                yield (result.replay, *result.case.values()), result


def _run_all(works: Sequence[Work], at_once: int, progress: Progress) -> Generator[Result, None, None]:
    if min(at_once, len(works)) <= 1:
        yield from (_run(work, progress) for work in works)
        return
    pool: Executor
    stop = threading.Event()
    if works[0].setup.runtime_type.is_real:
        pool, run = ThreadPoolExecutor(at_once), partial(_run, progress=progress, stop=stop)
    else:
        pool, run = ProcessPoolExecutor(at_once, get_context("spawn")), partial(_run)
    try:
        yield from pool.map(run, works, chunksize=8)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _run(work: Work, progress: Progress = lambda message: None, stop: threading.Event | None = None) -> Result:
    if work.setup.runtime_type.is_real:
        progress(f"running {work.scenario.label}")
    result = run_scenario(work.setup, work.scenario, progress, stop)
    result.replay = work.replay
    files.save(result)
    return result


def _usual_at_once(setup: Setup, runs: int) -> int:
    if not setup.runtime_type.is_real:
        return (os.cpu_count() or 1) if runs >= _WORTH_A_POOL else 1
    # The reference's limits are too tight for it to share the machine.
    return 1 if setup.site or setup.adapter.boot else _CLUSTERS_AT_ONCE
