"""Shares the work on many files among all the cores."""

import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

# Fewer bytes than this are read sooner than processes start.
_WORTH_PROCESSES = 2_000_000

# A forked process inherits its work. A reader that was made from a user's file could not be sent to a process.
_work: Callable[[int], Any]


def on_all_cores(work: Callable[[int], T], count: int, size: int) -> Iterator[T]:
    """Yields `work(0)`, `work(1)` and so on, which together read `size` bytes. Only what `work` returns is kept."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if min(cores, count) < 2 or size < _WORTH_PROCESSES:
        yield from map(work, range(count))
        return
    # Import late, because one file does not need this.
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(min(cores, count), get_context("fork"), _inherit, (work,))
    try:
        yield from pool.map(_do, range(count))
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(work: Callable[[int], Any]) -> None:
    global _work
    _work = work


def _do(index: int) -> Any:
    return _work(index)
