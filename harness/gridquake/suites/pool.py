"""Runs side by side: simulations in processes, and real clusters, which mostly wait, in threads."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import Self, TypeVar

from gridquake.planning.setup import Setup
from gridquake.runner.interrupts import interruptible, uninterrupted
from gridquake.runtimes.protocol import Progress

Item = TypeVar("Item")
Made = TypeVar("Made")

_CLUSTERS_A_CORE, _MOST_CLUSTERS = 3, 8
# The reference's limits are tight, so it gets more of the machine.
_REFERENCES_A_CORE = 2
# Fewer simulations than this are over before a pool of processes has started.
_WORTH_A_POOL = 40
_FEW_HOSTS = 5
# Python's own 700 has a simulation look for cycles among objects that are about to go anyway.
_OBJECTS_A_COLLECTION = 20_000


def usual_at_once(setup: Setup, runs: float) -> int:
    cores = os.cpu_count() or 1
    if not setup.runtime_type.is_real:
        return cores if runs >= _WORTH_A_POOL else 1
    # Large clusters fill the machine by themselves.
    if setup.site or setup.folder.topology.packing or (setup.hosts or 0) > _FEW_HOSTS:
        return 1
    return int(min(cores * (_REFERENCES_A_CORE if setup.adapter.boot else _CLUSTERS_A_CORE), _MOST_CLUSTERS, runs))


def silently(message: str) -> None:
    pass


class Pool:
    def __init__(self, setup: Setup, at_once: int, progress: Progress) -> None:
        self.at_once = at_once
        self._progress = progress
        self._stop: threading.Event | None = None
        self._executor: Executor | None = None
        self._others = set(multiprocessing.active_children())
        if not setup.runtime_type.is_real:
            gc.set_threshold(_OBJECTS_A_COLLECTION)
        if at_once > 1 and setup.runtime_type.is_real:
            self._executor, self._stop = ThreadPoolExecutor(at_once), threading.Event()
        elif at_once > 1:
            self._executor = ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn"), _become_a_worker)
            self._progress = silently

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Runs that are under way are interrupted, and remove their clusters."""
        with uninterrupted():
            if self._stop:
                self._stop.set()
            for worker in set(multiprocessing.active_children()) - self._others if failure else ():
                worker.terminate()
            if self._executor:
                self._executor.shutdown(cancel_futures=True)

    def submit(self, work: Callable[[Item, Progress, threading.Event | None], Made], item: Item) -> Future[Made]:
        if self._executor:
            return self._executor.submit(_call, work, self._progress, self._stop, item)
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
        if self._stop:
            return self._executor.map(each, items)
        # Its own `map` cancels what is left, over which Python 3.11's pool then fails when its workers are ended.
        size = max(1, min(8, len(items) // (4 * self.at_once)))
        chunks = [self._executor.submit(_map, each, items[at : at + size]) for at in range(0, len(items), size)]
        return (made for chunk in chunks for made in chunk.result())


def _map(work: Callable[[Item], Made], items: Sequence[Item]) -> list[Made]:
    return [*map(work, items)]


def _call(
    work: Callable[[Item, Progress, threading.Event | None], Made],
    progress: Progress,
    stop: threading.Event | None,
    item: Item,
) -> Made:
    if not multiprocessing.parent_process():
        return work(item, progress, stop)
    try:
        with interruptible():
            return work(item, progress, stop)
    except KeyboardInterrupt:
        # Its run is saved, and it would go on to the next.
        os._exit(1)


def _become_a_worker() -> None:
    """It ends with the harness, however that ends."""

    def outlive_nobody() -> None:
        assert parent
        parent.join()
        os._exit(1)

    parent = multiprocessing.parent_process()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=outlive_nobody, daemon=True).start()
