"""Reads one log from its files. The lines are read as they come, and are put in order only if they need that."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from math import inf
from operator import itemgetter

from gridquake.history.errors import InputError
from gridquake.history.events import Event, Sign
from gridquake.logs.clock import Clock
from gridquake.logs.cursor import DISORDER_S
from gridquake.logs.files import LogFile
from gridquake.logs.options import Options
from gridquake.logs.reader import LONGEST_LINE, Reader
from gridquake.logs.stamps import Line, records
from gridquake.logs.strays import RUN_TOGETHER, holds_many_lines
from gridquake.logs.wrappings import TAIL_HEADING

_LINES_AT_ONCE = 500
_BLOCKS_KEPT = 64
# A log that falls into more parts than this, with so few records in each, was sorted by something else than time.
_FEW_PARTS, _FEW_RECORDS = 4, 5


class OutOfOrder(Exception):
    """The events that the log gave so far are void. Read the log again, and it will come in order."""


@dataclass
class Log:
    kind: type[Reader]
    host: str
    files: list[LogFile]
    options: Options
    needs_ordering: bool = False

    def __post_init__(self) -> None:
        # For each file: how many lines the reader took.
        self.understood = [0] * len(self.files)

    @property
    def size(self) -> int:
        return sum(file.path.stat().st_size for file in self.files)

    def events(self) -> Iterator[Event]:
        return chain.from_iterable(self._batches())

    def _batches(self) -> Iterator[Iterable[Event]]:
        kind, self.understood = self.kind, [0] * len(self.files)
        reader = kind(kind.format if kind.per_host else f"{kind.format} {self.files[0].name}", self.host, self.options)
        if self.needs_ordering and self._can_be_ordered():
            yield from self._in_order(reader)
        else:
            yield from self._as_they_come(reader, is_watched=kind.has_an_order and not self.needs_ordering)
        reader.finish()
        yield reader.drain()

    def _as_they_come(self, reader: Reader, *, is_watched: bool) -> Iterator[Iterable[Event]]:
        recent: deque[list[Event]] = deque(maxlen=_BLOCKS_KEPT)
        last_lines: list[str] = []
        for index in sorted(range(len(self.files)), key=self._begins_at):
            file = self.files[index]
            self._open(reader, file)
            # A file that begins with one of the last lines of the previous file overlaps that file.
            overlaps = not set(file.first_lines[:1]).isdisjoint(last_lines)
            for block in self._blocks(reader, file):
                self._feed(reader, index, block)
                recent.append(reader.events)
                if is_watched and (overlaps or (reader.went_back_s and _is_disordered(reader, recent, file))):
                    self.needs_ordering = True
                    raise OutOfOrder
                yield reader.drain()
            _end_file(reader)
            last_lines = file.last_lines
        # The last record may have been read only now.
        if is_watched and reader.went_back_s > DISORDER_S:
            self.needs_ordering = True
            raise OutOfOrder

    def _in_order(self, reader: Reader) -> Iterator[Iterable[Event]]:
        # Import late, because most logs are in order.
        from gridquake.logs.ordering import Ordering

        with closing(Ordering()) as ordering:
            for index, file in enumerate(self.files):
                self._open(reader, file)
                ordering.add(index, chain.from_iterable(self._blocks(reader, file)), self._clock(file))
            parts = ordering.parts(is_all_one=self.kind.has_whole_attempts)
            for number, part in enumerate(parts):
                if number:
                    reader.start_over()
                for index, its in groupby(part, itemgetter(0)):
                    self._open(reader, self.files[index])
                    lines = map(itemgetter(1), its)
                    while block := list(islice(lines, _LINES_AT_ONCE)):
                        self._feed(reader, index, block)
                        yield reader.drain()
                _end_file(reader)
            if len(parts) > _FEW_PARTS and ordering.record_count < _FEW_RECORDS * len(parts):
                reader.emit(Sign("The lines are not in the order of time.", "unread", advice="Check the original log."))

    def _can_be_ordered(self) -> bool:
        """The headings that `tail` prints have divided a file already, and each heading stands for a host."""
        return not any(TAIL_HEADING.match(line) for file in self.files for line in file.first_lines)

    def _open(self, reader: Reader, file: LogFile) -> None:
        reader.open(file.name, file.path.stat().st_mtime)
        reader.others = [it("", "", self.options) for it in file.all_readers if it is not self.kind]

    def _feed(self, reader: Reader, index: int, lines: Iterable[Line]) -> None:
        before = reader.understood
        reader.feed(lines)
        self.understood[index] += reader.understood - before

    def _blocks(self, reader: Reader, file: LogFile) -> Iterator[Iterable[Line]]:
        if file.is_excerpt:
            mended = list(reader.mend([pair for first, lines in file.blocks() for pair in enumerate(lines, first)]))
            # One line of a pasted page may hold many lines of the log.
            file.lines = max(file.lines, len(mended))
            yield _shortened(reader, mended)
            return
        try:
            for first, lines in file.blocks():
                numbered = enumerate(lines, first)
                yield _shortened(reader, numbered) if max(map(len, lines)) > LONGEST_LINE else numbered
        except InputError:
            # What came before the damage still counts.
            reader.emit(Sign("The file is damaged after this line, and the rest was not read.", "unread"))

    def _clock(self, file: LogFile) -> Clock:
        return Clock(self.options.zone, file.path.stat().st_mtime)

    def _begins_at(self, index: int) -> float:
        if len(self.files) == 1:
            return 0
        file = replace(self.files[index])
        lines = chain.from_iterable(self._blocks(self.kind("", "", self.options), file))
        return next(records(islice(lines, _LINES_AT_ONCE), self._clock(file)), (inf,))[0]


def _end_file(reader: Reader) -> None:
    with suppress(ValueError):
        reader.end_of_file()


def _shortened(reader: Reader, lines: Iterable[Line]) -> Iterator[Line]:
    for number, line in lines:
        if len(line) > LONGEST_LINE and holds_many_lines(line[LONGEST_LINE:]):
            with reader.back_at((reader.file, number, line[:LONGEST_LINE])):
                reader.emit(Sign(RUN_TOGETHER, "unread"))
        yield number, line[:LONGEST_LINE]


def _is_disordered(reader: Reader, recent: deque[list[Event]], file: LogFile) -> bool:
    """A short step back in a long log is the doing of threads, unless the lines after that step came before too."""
    back_s, reader.went_back_s = reader.went_back_s, 0
    if file.is_excerpt or back_s > DISORDER_S or reader.earliest < reader.began_at + back_s / 2:
        return True
    places = {event.quote: (event.file, event.line) for event in reader.events if type(event) is not Sign}
    since = min((event.earliest for event in reader.events if event.earliest), default=inf)
    for batch in reversed(recent):
        if any(places.get(it.quote, (it.file, it.line)) != (it.file, it.line) for it in batch):
            return True
        if batch and batch[0].earliest < since:
            return False
    return False
