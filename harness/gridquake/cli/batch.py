"""Many runs: several at a time, each saved as it ends, and none made twice when a batch is resumed."""

import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from gridquake.report import files
from gridquake.runner.pool import Pool, usual_at_once
from gridquake.runner.run import run_scenario
from gridquake.runner.suite import Work
from gridquake.runner.verdict import Result
from gridquake.runtimes.protocol import Progress


def run_batch(
    works: Sequence[Work], at_once: int | None, progress: Progress, *, resume: bool
) -> Generator[Result, None, None]:
    """In the order given."""
    out = works[0].setup.out
    saved = dict(_saved(out)) if resume and out else {}
    earlier = [saved.get(work.inputs) if saved else None for work in works]
    to_do = [work for work, result in zip(works, earlier, strict=True) if not result]
    if resume:
        progress(f"{len(works) - len(to_do)} of {len(works)} runs are in {out} already")
    setup = works[0].setup
    with Pool(setup, min(at_once or usual_at_once(setup, len(to_do)), len(to_do)), progress) as pool:
        fresh = pool.map(_run, to_do)
        yield from (result or next(fresh) for result in earlier)


def _saved(out: Path) -> Iterator[tuple[str | None, Result]]:
    """Those that reached a verdict on the scheduler."""
    for path in sorted(out.glob("*/result.json")):
        # A batch that was killed may have left half a file.
        with suppress(msgspec.DecodeError):
            if (result := files.load(path.parent)).verdict in ("passed", "violated"):
                yield result.inputs, result


def _run(work: Work, progress: Progress, stop: threading.Event | None) -> Result:
    if work.setup.runtime_type.is_real:
        progress(f"running {work.scenario.label}")
    result = run_scenario(work.setup, work.scenario, progress, stop)
    result.replay, result.inputs = work.replay, work.inputs
    files.save(result)
    return result
