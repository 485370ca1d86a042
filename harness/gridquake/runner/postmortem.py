"""Judges what is already on disk: saved histories, and schedulers' own logs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from gridquake.history.errors import InputError
from gridquake.history.events import Ended, Event
from gridquake.history.jsonl import Header, is_header, read_history
from gridquake.logs import reader_for
from gridquake.runner.verdict import Referee, Result
from gridquake.scenario.findings import KnownFinding


def find_files(path: Path) -> list[Path]:
    """A folder stands for the histories of all the runs in it."""
    if not path.is_dir():
        return [path]
    if histories := sorted(path.rglob("history.jsonl")):
        return histories
    raise InputError(f"{path}: no history.jsonl in this folder; name a log by its own path")


def check_file(path: Path, known: Sequence[KnownFinding] = ()) -> Result:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            result = _check_lines(path, ((number, line) for number, line in enumerate(file, 1) if line.strip()), known)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    result.file = str(path)
    return result


def _check_lines(path: Path, lines: Iterator[tuple[int, str]], known: Sequence[KnownFinding]) -> Result:
    for number, line in lines:
        from_here = chain([(number, line)], lines)
        if is_header(line):
            result = _judge(*read_history(str(path), from_here), known)
            result.dir = str(path.parent)
            return result
        if reader := reader_for(line):
            # A log ends wherever it was copied, and that is no fault in it.
            result = _judge(Header(name=path.name), chain(reader.read(from_here), [Ended("completed")]), known)
            result.reading = f"{reader.format}, {reader.understood} lines understood"
            return result
    raise InputError(f"{path}: neither a gridquake history nor a log that gridquake can read")


def _judge(header: Header, events: Iterable[Event], known: Sequence[KnownFinding]) -> Result:
    referee = Referee(header, known)
    for event in events:
        referee.judge.observe(event)
    return referee.result()
