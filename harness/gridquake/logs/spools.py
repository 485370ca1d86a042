"""Reads many logs on all the cores. Each log's events wait in a temporary file until they are merged."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path

import msgspec

from gridquake.history.events import AnyEvent, Event
from gridquake.logs.assembly import Log, OutOfOrder

# Fewer bytes than this are read sooner than processes start.
_WORTH_PROCESSES = 2_000_000
# Batches are small, because one batch of each log is in memory at once.
_EVENTS_AT_ONCE = 100
_LENGTH_BYTES = 4

# A forked process inherits these. A reader that was made from a user's file could not be sent to a process.
_inherited: Sequence[Log] = ()


def spooled(logs: Sequence[Log], folder: Path, on_each_log: Callable[[], None]) -> list[Iterator[Event]]:
    """Reads the logs to their ends, and returns the events of each."""
    largest_first = sorted(range(len(logs)), key=lambda index: -logs[index].size)
    paths = [folder / str(index) for index in largest_first]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ExitStack() as stack:
        if min(cores, len(logs)) > 1 and sum(log.size for log in logs) > _WORTH_PROCESSES:
            pool = ProcessPoolExecutor(min(cores, len(logs)), multiprocessing.get_context("fork"), _inherit, (logs,))
            stack.callback(pool.shutdown, cancel_futures=True)
            counts = pool.map(_write_inherited, largest_first, paths)
        else:
            counts = map(_write, (logs[index] for index in largest_first), paths)
        for index, (understood, lines) in zip(largest_first, counts, strict=True):
            logs[index].understood = understood
            for file, count in zip(logs[index].files, lines, strict=True):
                file.lines, file.bytes_read = max(file.lines, count), file.path.stat().st_size
            on_each_log()
    decode = msgspec.msgpack.Decoder(list[AnyEvent]).decode
    return [_read(folder / str(index), decode) for index in range(len(logs))]


def _inherit(logs: Sequence[Log]) -> None:
    global _inherited
    _inherited = logs


def _write_inherited(index: int, path: Path) -> tuple[list[int], list[int]]:
    return _write(_inherited[index], path)


def _write(log: Log, path: Path) -> tuple[list[int], list[int]]:
    """Returns how many lines of each file were taken, and how many lines each file has."""
    while True:
        with suppress(OutOfOrder), path.open("wb") as spool:
            events = log.events()
            while some := list(islice(events, _EVENTS_AT_ONCE)):
                packed = msgspec.msgpack.encode(some)
                spool.write(len(packed).to_bytes(_LENGTH_BYTES) + packed)
            return log.understood, [file.lines for file in log.files]


def _read(path: Path, decode: Callable[[bytes], Sequence[Event]]) -> Iterator[Event]:
    with path.open("rb") as spool:
        while length := int.from_bytes(spool.read(_LENGTH_BYTES)):
            yield from decode(spool.read(length))
