"""Finds which files are parts of one log, and merges the logs by time."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from gridquake.history.events import AttemptEnded, AttemptStarted, Event
from gridquake.history.recent import forget_oldest
from gridquake.logs.assembly import Log
from gridquake.logs.files import LogFile
from gridquake.logs.options import Options
from gridquake.logs.reader import UNNAMED_HOST, Reader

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


def logs_in(files: list[LogFile], options: Options) -> list[Log]:
    parts: dict[tuple[type[Reader], Path], list[LogFile]] = {}
    for file in files:
        for reader in file.readers:
            parts.setdefault((reader, _log_of(file)), []).append(file)
    by_folder = len({file.path.parent for file in files}) > 1
    return [Log(kind, _host_of(path, by_folder), its, options) for (kind, path), its in parts.items()]


@contextmanager
def merged(logs: list[Log], on_each_log: Callable[[], None]) -> Iterator[Iterable[Event]]:
    """Gives the events of all the logs. If the events raise OutOfOrder, ask for them again."""
    # A log that is most of the work gains nothing from a process of its own.
    largest = max(logs, key=attrgetter("size"))
    streams = [largest.events()] if len(logs) == 1 or largest.size > 0.7 * sum(log.size for log in logs) else []
    with ExitStack() as stack:
        if others := [log for log in logs if not (streams and log is largest)]:
            # Import late, because one log does not need this.
            from gridquake.logs.spools import spooled

            folder = Path(stack.enter_context(TemporaryDirectory(prefix="gridquake-")))
            streams += spooled(others, folder, on_each_log)
        events: Iterable[Event] = heapq.merge(*streams, key=attrgetter("latest")) if others else streams[0]
        for kind in {log.kind for log in logs if log.kind.same_attempt_s}:
            events = _each_attempt_once(events, kind)
        yield events
    for log in logs:
        for file, count in zip(log.files, log.understood, strict=True):
            file.understood += count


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


def _host_of(path: Path, by_folder: bool) -> str:
    """Returns the host's name from the name of the file or its folder, because most logs do not name their host."""
    if named := _HOST_IN_NAME.fullmatch(path.name):
        return named[1] or named[2]
    folders = [part for part in path.parent.parts if part not in _GENERIC_FOLDERS]
    return folders[-1] if by_folder and folders else UNNAMED_HOST
