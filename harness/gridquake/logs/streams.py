"""Puts each log together from its rotated files, and merges the logs by time."""

import heapq
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from math import inf
from operator import attrgetter, itemgetter
from pathlib import Path

from gridquake.history.errors import InputError
from gridquake.history.events import AttemptEnded, AttemptStarted, Event, Sign
from gridquake.history.recent import forget_oldest
from gridquake.logs.files import LogFile
from gridquake.logs.options import Options
from gridquake.logs.reader import LONGEST_LINE, UNNAMED_HOST, Reader

_ROTATION = re.compile(
    r"(?:\.old|\.bak|\.orig|[.-]\d{8}(?:T\d{6}|[-\d]*)|[.-]\d{4}-\d\d-\d\d(?:[-_]\d\d)*|(?<=[A-Za-z])\.\d+)?"
    r"(\.log)?(?:\.(?:gz|bz2|xz|zst))?$"
)
# As in `node7.StartLog` or `slurmd-node7.log`.
_HOST_IN_NAME = re.compile(r"(.+)\.(?:[A-Z]\w*Log|slurm\w+\.log|messages)|(?:slurmd|[A-Z]\w*Log)[-._](.+?)(?:\.log)?")
# These folder names are never the name of a host.
_GENERIC_FOLDERS = ("/", "..", "var", "condor", "slurm", "slurm-llnl", "log", "logs")


def _log_of(file: LogFile) -> Path:
    return file.path.with_name(_ROTATION.sub(r"\1", file.path.name, 1) or "-")


def recognise_quiet_parts(files: list[LogFile]) -> None:
    """Gives an unrecognised rotated file the format of its log's other files. Its own lines may not show the format."""
    readers = {_log_of(file): file.readers for file in files if file.readers and not file.is_guessed}
    for file in files:
        if (file.is_guessed or file.is_empty) and not file.damage:
            file.readers = readers.get(_log_of(file), file.readers)


def merged(files: list[LogFile], options: Options) -> Iterable[Event]:
    logs: dict[tuple[type[Reader], Path], list[LogFile]] = {}
    for file in files:
        for reader in file.readers:
            logs.setdefault((reader, _log_of(file)), []).append(file)
    by_folder = len({file.path.parent for file in files}) > 1
    streams = [
        chain.from_iterable(_read(kind, _host_of(path, by_folder), parts, options))
        for (kind, path), parts in logs.items()
    ]
    events: Iterable[Event] = streams[0] if len(streams) == 1 else heapq.merge(*streams, key=attrgetter("latest"))
    for kind in {kind for kind, _ in logs if kind.same_attempt_s}:
        events = _each_attempt_once(events, kind)
    return events


def _each_attempt_once(events: Iterable[Event], kind: type[Reader]) -> Iterator[Event]:
    started_at: dict[tuple[str, str], float] = {}
    under_way: dict[tuple[str, str], bool] = {}
    for event in events:
        if isinstance(event, AttemptStarted | AttemptEnded) and event.source.startswith(kind.format):
            key = event.source, event.job
            if isinstance(event, AttemptEnded):
                if not under_way.pop(key, False):
                    continue
            elif abs(event.earliest - started_at.get(key, -inf)) < kind.same_attempt_s:
                continue
            else:
                started_at[key], under_way[key] = event.earliest, True
                forget_oldest(started_at)
                forget_oldest(under_way)
        yield event


def _read(kind: type[Reader], host: str, files: list[LogFile], options: Options) -> Iterator[Iterable[Event]]:
    name = kind.format if kind.per_host else f"{kind.format} {files[0].name}"
    reader = kind(name, host, options)
    parts = [(_begins_at(kind, file, options) if len(files) > 1 else 0, file) for file in files]
    for index, (begins_at, file) in enumerate(sorted(parts, key=itemgetter(0))):
        # A file that overlaps the previous file in time is a copy, and not the next part.
        if index and begins_at < reader.earliest - 1:
            reader.start_over()
        before = reader.understood
        for _ in _feed(reader, file):
            yield reader.drain()
        file.understood += reader.understood - before
    reader.finish()
    yield reader.drain()


def _feed(reader: Reader, file: LogFile) -> Iterator[None]:
    reader.open(file.name, file.path.stat().st_mtime)
    if file.is_excerpt:
        mended = list(reader.mend([pair for first, lines in file.blocks() for pair in enumerate(lines, first)]))
        # One line of a pasted page may hold many lines of the log.
        file.lines = max(file.lines, len(mended))
        reader.feed((number, line[:LONGEST_LINE]) for number, line in mended)
    else:
        try:
            for first, lines in file.blocks():
                is_long = max(map(len, lines)) > LONGEST_LINE
                reader.feed(enumerate([line[:LONGEST_LINE] for line in lines] if is_long else lines, first))
                yield
        except InputError:
            # What came before the damage still counts.
            reader.emit(Sign("The file is damaged after this line, and the rest was not read.", "unread"))
    with suppress(ValueError):
        reader.end_of_file()
    yield


def _begins_at(kind: type[Reader], file: LogFile, options: Options) -> float:
    reader = kind("", "", Options(options.zone))
    for _ in _feed(reader, replace(file)):
        if reader.events:
            return next((event.earliest for event in reader.events if event.earliest), inf)
    return reader.earliest or inf


def _host_of(path: Path, by_folder: bool) -> str:
    """Returns the host's name from the name of the file or its folder, because most logs do not name their host."""
    if named := _HOST_IN_NAME.fullmatch(path.name):
        return named[1] or named[2]
    folders = [part for part in path.parent.parts if part not in _GENERIC_FOLDERS]
    return folders[-1] if by_folder and folders else UNNAMED_HOST
