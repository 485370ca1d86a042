"""Reads and writes a history file, which has a header line and then one event on each line."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import inf
from typing import Any

import msgspec
from msgspec import Struct, json

from gridquake.history import format_1
from gridquake.history.errors import InputError
from gridquake.history.events import AnyEvent, Event
from gridquake.history.promises import Promise

FORMAT_VERSION = 2


class _Stamp(Struct):
    gridquake_history: int


class Replay(Struct):
    """A trace that a load run replays."""

    speed: float
    # The number of jobs that are due within the run's time, and the number of later jobs, which are left out.
    jobs: int
    left_out: int = 0


class LoadAims(Struct):
    # The thresholds as the user wrote them, such as `submit.p95=200ms`.
    thresholds: list[str] = []
    # Whether the stages try different rates. In a ramp, some rates are meant to be too high.
    is_ramp: bool = False
    replay: Replay | None = None


class Header(Struct, kw_only=True):
    gridquake_history: int = FORMAT_VERSION
    name: str
    case: dict[str, str] = {}
    # The invariants that the run is about. The run is inconclusive unless each of them is put to the test.
    tests: list[str] = []
    roles: dict[str, list[str]] = {}
    # The roles, besides `master` and `queue`, without which the scheduler cannot do any work.
    vital_roles: list[str] = []
    promises: dict[str, Promise] = {}
    # Whether other people's jobs and commands, which the history does not show, may be on the cluster too.
    shared: bool = False
    # Whether the history was read from logs. A test must trigger its invariants, but a log need not.
    from_logs: bool = False
    # The time on the daemons' clocks when the history's clock was zero. This is Unix time or virtual time.
    started_at: float | None = None
    load: LoadAims | None = None
    # For each host in a container: its image's name and digest, as `NAME@sha256:...`.
    images: dict[str, str] = {}


def encode_line(record: Header | Event) -> bytes:
    return json.encode(record) + b"\n"


def is_header(line: str) -> bool:
    return '"gridquake_history"' in line


def read_history(name: str, texts: Iterable[tuple[int, str]]) -> tuple[Header, Iterator[Event]]:
    """Reads a history from numbered texts, header first. Texts of many whole lines are several times as fast."""
    texts = iter(texts)
    number, text = next(pair for pair in texts if pair[1].strip())
    number, line = next(lines := _lines(number, text))
    try:
        version = json.decode(line, type=_Stamp).gridquake_history
        if version > FORMAT_VERSION:
            raise InputError(f"{name}:{number}: history format {version} needs a newer gridquake")
        header = json.decode(line, type=Header)
    except msgspec.DecodeError as error:
        raise InputError(f"{name}:{number}: damaged header: {error}") from None
    blocks = _read_events(name, chain(lines, texts))
    if version == 1:
        header.promises, blocks = format_1.UNSTATED_PROMISES | header.promises, map(format_1.upgraded, blocks)
    return header, chain.from_iterable(blocks)


def _read_events(name: str, texts: Iterator[tuple[int, str]]) -> Iterator[list[Event]]:
    decoder, previous = json.Decoder(AnyEvent), -inf
    for first, text in texts:
        if "\n" in text and (events := _all_at_once(decoder, text, previous)):
            previous = events[-1].latest
            yield events
            continue
        for number, line in (lines := _lines(first, text)):
            try:
                event = decoder.decode(line)
            except msgspec.DecodeError as error:
                # A run that was killed may leave half a line. The earlier events still count.
                if not line.rstrip().endswith("}") and not any(rest.strip() for _, rest in chain(lines, texts)):
                    return
                raise InputError(f"{name}:{number}: damaged event: {error}") from None
            if event.latest < previous:
                raise InputError(f"{name}:{number}: events are out of order; a history is ordered by `latest`")
            previous = event.latest
            yield [event]


def _all_at_once(decoder: json.Decoder[Any], text: str, previous: float) -> list[Event]:
    """Decodes many lines at once.

    Returns no events unless each line is one event and the events are in order. The caller then reads line by line to
    find the mistake.
    """
    try:
        events = decoder.decode_lines(text)
    except msgspec.DecodeError:
        return []
    for event in events:
        if event.latest < previous:
            return []
        previous = event.latest
    return events if len(events) == text.count("\n") + (text[-1] != "\n") else []


def _lines(first: int, text: str) -> Iterator[tuple[int, str]]:
    return (pair for pair in enumerate(text.split("\n"), first) if pair[1].strip())
