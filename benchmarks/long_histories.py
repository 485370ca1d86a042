"""Long histories, made by playing a real run's events over and over with new jobs, commands and faults."""

from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from gridquake.history import events
from gridquake.history.jsonl import encode_line, read_history

_NAMES = ("job", "attempt", "claim")
_LISTS = ("jobs", "after", "ids")
_NUMBERS = ("command", "fault")


def lengthen(real: Path, long: Path, length: int) -> int:
    """Returns how many events it has: whole rounds, of at least that length in all."""
    with real.open(encoding="utf-8") as lines:
        header, recorded = read_history(str(real), enumerate(lines, 1))
        *played, end = recorded
    # A load run's figures are no invariant's work.
    header.load, written = None, 0
    with long.open("wb") as file:
        file.write(encode_line(header))
        for turn in count():
            again = list(_again(played, turn, turn * end.latest))
            file.write(json.Encoder().encode_lines(again))
            if (written := written + len(again)) >= length:
                break
        file.write(encode_line(replace(end, earliest=again[-1].latest, latest=again[-1].latest)))
    return written + 1


@cache
def _renamed(kind: type[events.Event]) -> list[str]:
    return [field for field in kind.__struct_fields__ if field in (*_NAMES, *_LISTS, *_NUMBERS)]


def _again(played: list[events.Event], turn: int, later_s: float) -> Iterator[events.Event]:
    for event in played:
        if turn and isinstance(event, events.DaemonStarted) and not event.earliest:
            continue
        new = {"earliest": round(event.earliest + later_s, 6), "latest": round(event.latest + later_s, 6)}
        for field in _renamed(type(event)):
            if field in _NAMES:
                new[field] = f"{turn}-{getattr(event, field)}"
            elif field in _LISTS:
                new[field] = [f"{turn}-{name}" for name in getattr(event, field)]
            else:
                new[field] = turn * len(played) + getattr(event, field)
        yield replace(event, **new)
