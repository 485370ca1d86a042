"""Runs side by side: simulations in processes, and real clusters, which mostly wait, in threads."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Self, TypeVar

from gridquake.runner.setup import Setup
from gridquake.runtimes.protocol import Progress

Item = TypeVar("Item")
Made = TypeVar("Made")

_CLUSTERS_A_CORE, _MOST_CLUSTERS = 3, 8
# Fewer simulations than this are over before a pool of processes has started.
_WORTH_A_POOL = 40


def usual_at_once(setup: Setup, runs: float) -> int:
    cores = os.cpu_count() or 1
    if not setup.runtime_type.is_real:
        return cores if runs >= _WORTH_A_POOL else 1
    # The reference's limits are too tight for it to share the machine.
    return 1 if setup.site or setup.adapter.boot else min(_CLUSTERS_A_CORE * cores, _MOST_CLUSTERS)


def silently(message: str) -> None:
    pass


class Pool:
    def __init__(self, setup: Setup, at_once: int, progress: Progress) -> None:
        self.at_once = at_once
        self._progress = progress
        self._stop: threading.Event | None = None
        self._executor: Executor | None = None
        if at_once > 1 and setup.runtime_type.is_real:
            self._executor, self._stop = ThreadPoolExecutor(at_once), threading.Event()
        elif at_once > 1:
            self._executor, self._progress = ProcessPoolExecutor(at_once, get_context("spawn")), silently

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Runs that are under way are interrupted, and remove their clusters."""
        if self._stop:
            self._stop.set()
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def submit(self, work: Callable[[Item, Progress, threading.Event | None], Made], item: Item) -> Future[Made]:
        if self._executor:
            return self._executor.submit(work, item, self._progress, self._stop)
        done: Future[Made] = Future()
        done.set_result(work(item, self._progress, self._stop))
        return done

    def map(
        self, work: Callable[[Item, Progress, threading.Event | None], Made], items: Sequence[Item]
    ) -> Iterator[Made]:
        """In order."""
        each = partial(_call, work, self._progress, self._stop)
        if not self._executor:
            return map(each, items)
        return self._executor.map(each, items, chunksize=max(1, min(8, len(items) // (4 * self.at_once))))


def _call(
    work: Callable[[Item, Progress, threading.Event | None], Made],
    progress: Progress,
    stop: threading.Event | None,
    item: Item,
) -> Made:
    return work(item, progress, stop)
