"""One reader a log format. A reader only turns lines into history events; it judges nothing."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from gridquake.history.events import Event
from gridquake.logs.arvados import ArvadosDispatchCloud


class Reader(Protocol):
    format: str
    understood: int

    def recognises(self, line: str) -> bool: ...

    def read(self, lines: Iterable[tuple[int, str]]) -> Iterator[Event]:
        """Takes numbered lines. The events' clock is Unix time."""


def reader_for(line: str) -> Reader | None:
    """A fresh reader for the log that this line is part of."""
    readers: list[Reader] = [ArvadosDispatchCloud()]
    return next((reader for reader in readers if reader.recognises(line)), None)
