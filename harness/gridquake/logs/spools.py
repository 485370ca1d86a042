"""Reads many logs on all the cores. Each log's events wait in a temporary file until they are merged."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from gridquake.history.events import AnyEvent, Event
from gridquake.logs.assembly import Log, OutOfOrder
from gridquake.logs.cores import on_all_cores

# Batches are small, because one batch of each log is in memory at once.
_EVENTS_AT_ONCE = 100
_LENGTH_BYTES = 4


def spooled(logs: Sequence[Log], folder: Path, on_each_log: Callable[[], None]) -> list[Iterator[Event]]:
    """Reads the logs to their ends, and returns the events of each."""
    logs = sorted(logs, key=lambda log: -log.size)
    counts = on_all_cores(lambda at: _write(logs[at], folder / str(at)), len(logs), sum(log.size for log in logs))
    for log, (understood, lines) in zip(logs, counts, strict=True):
        log.understood = understood
        for file, count in zip(log.files, lines, strict=True):
            file.lines, file.bytes_read = max(file.lines, count), file.path.stat().st_size
        on_each_log()
    decode = msgspec.msgpack.Decoder(list[AnyEvent]).decode
    return [_read(folder / str(at), decode) for at in range(len(logs))]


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
