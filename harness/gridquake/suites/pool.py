"""Runs work side by side. Simulations use processes. Real clusters mostly wait, so they use threads."""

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

_CLUSTERS_PER_CORE, _MOST_CLUSTERS = 3, 8
# The reference's time limits are tight, so fewer of its clusters share a core.
_REFERENCES_PER_CORE = 2
# A smaller number of simulations would be over before a pool of processes had started.
_WORTH_A_POOL = 40
_FEW_HOSTS = 5
# With Python's default of 700, a simulation wastes time looking for cycles among short-lived objects.
_OBJECTS_PER_COLLECTION = 20_000


def usual_at_once(setup: Setup, runs: float) -> int:
    cores = os.cpu_count() or 1
    if not setup.runtime_type.is_real:
        return cores if runs >= _WORTH_A_POOL else 1
    # Large clusters fill the machine by themselves.
    if setup.site or setup.folder.topology.packing or (setup.hosts or 0) > _FEW_HOSTS:
        return 1
    return int(min(cores * (_REFERENCES_PER_CORE if setup.adapter.boot else _CLUSTERS_PER_CORE), _MOST_CLUSTERS, runs))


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
            gc.set_threshold(_OBJECTS_PER_COLLECTION)
        if at_once > 1 and setup.runtime_type.is_real:
            self._executor, self._stop = ThreadPoolExecutor(at_once), threading.Event()
        elif at_once > 1:
            self._executor = ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn"), _become_a_worker)
            self._progress = silently

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Interrupts the runs that are under way. Those runs remove their clusters."""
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
        """Yields the results in the order of the items."""
        each = partial(_call, work, self._progress, self._stop)
        if not self._executor:
            return map(each, items)
        if self._stop:
            return self._executor.map(each, items)
        # The executor's own `map` cancels the remaining work. In Python 3.11, the pool then fails when its workers end.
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
        # The interrupted run has been saved. The worker exits here, or else it would go on to the next run.
        os._exit(1)


def _become_a_worker() -> None:
    """Sets up a worker process, which ends whenever and however the harness ends."""

    def exit_with_parent() -> None:
        assert parent
        parent.join()
        os._exit(1)

    parent = multiprocessing.parent_process()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
