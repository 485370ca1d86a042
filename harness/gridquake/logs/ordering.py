"""Puts a log's lines in order: parts that were joined newest first, parts that are repeated, and a log in reverse.

The lines are cut into pieces where the time goes far back. Pieces that continue or repeat each other are joined.
Pieces that tell different things about one period stay apart: they are from different hosts, or the clock was set back.
The lines wait in a temporary file, so that memory does not grow with the log.
"""

import heapq
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice, pairwise
from operator import attrgetter, itemgetter

from gridquake.history.recent import forget_oldest
from gridquake.logs.clock import HOUR_S, Clock
from gridquake.logs.cursor import DISORDER_S, clocks_went_back
from gridquake.logs.stamps import Line, Record, records
from gridquake.logs.wrappings import unwrap_syslog

# Threads write out of order by less than this.
_SLACK_S = 2
# `cat log*` puts part 10 before part 2, which leaves a gap. A piece that fills a gap has at least this many records.
_LEAST_FILLING = 50
_LINES_FOR_DIRECTION = 5000

# A record's time, its file's number, its lines' numbers, and its text.
_Row = tuple[float, int, str, str]


@dataclass
class _Piece:
    first: float
    last: float
    # The ids of the piece's first and last rows.
    start: int
    stop: int = 0

    @property
    def rows(self) -> str:
        return f"rowid BETWEEN {self.start} AND {self.stop}"


class Ordering:
    def __init__(self) -> None:
        self._store = sqlite3.connect("")
        self._store.execute("CREATE TABLE records (at, file, numbers, text, digest)")
        self._pieces: list[_Piece] = []
        self._ids = count(1)
        self.record_count = 0

    def close(self) -> None:
        self._store.close()

    def add(self, file: int, lines: Iterable[Line], clock: Clock) -> None:
        lines = iter(lines)
        some = list(islice(lines, _LINES_FOR_DIRECTION))
        whole = self._reversed(chain(some, lines)) if _runs_backwards(some, clock.afresh()) else chain(some, lines)
        self._store.executemany(
            "INSERT INTO records VALUES (?, ?, ?, ?, ?)", self._cut(file, records(whole, clock), clock)
        )

    def _reversed(self, lines: Iterable[Line]) -> Iterator[Line]:
        self._store.executescript("DROP TABLE IF EXISTS lines; CREATE TABLE lines (number, text)")
        self._store.executemany("INSERT INTO lines VALUES (?, ?)", lines)
        return self._store.execute("SELECT * FROM lines ORDER BY rowid DESC")

    def _cut(self, file: int, its: Iterable[Record], clock: Clock) -> Iterator[tuple[float, int, str, str, int]]:
        piece, previous, shift_s = None, 0.0, 0
        # For each recent text: how often the piece has had it. A log may well say one thing twice in one second.
        seen: dict[str, int] = {}
        for stated, text, lines in its:
            at = stated + shift_s
            if piece and at < previous:
                back_s, is_a_copy = piece.last - at, text in seen
                if not is_a_copy and at > piece.first and clocks_went_back(clock, back_s):
                    at, shift_s = at + HOUR_S, shift_s + HOUR_S
                elif is_a_copy or back_s > DISORDER_S or (back_s > _SLACK_S and at < piece.first + _SLACK_S):
                    piece, seen = None, {}
            self.record_count = row = next(self._ids)
            if not piece:
                self._pieces.append(piece := _Piece(at, at, row))
            piece.last, piece.stop, previous = max(piece.last, at), row, at
            seen[text] = times = seen.get(text, 0) + 1
            forget_oldest(seen)
            numbers, texts = zip(*lines, strict=True)
            yield piece.last, file, " ".join(map(str, numbers)), "\n".join(texts), hash((text, times))

    def parts(self, *, is_all_one: bool) -> list[Iterator[tuple[int, Line]]]:
        """Returns the parts that stay apart, oldest first. A part gives each of its lines with the file's number."""
        parts: list[list[_Piece]] = []
        near: list[_Piece] = []
        for piece in sorted(self._pieces, key=attrgetter("first", "last")):
            near = [it for it in near if it.last >= piece.first - _SLACK_S]
            if not parts or (near and not self._join(piece, near, is_all_one)):
                parts.append([])
                near = []
            parts[-1].append(piece)
            near.append(piece)
        return [self._lines_of(pieces) for pieces in parts]

    def _join(self, piece: _Piece, near: list[_Piece], is_all_one: bool) -> bool:
        """Drops the records that the near pieces have too, if the rest fits. Returns whether the rest fits."""
        run = self._store.execute
        theirs = f"({' OR '.join(it.rows for it in near[-500:])}) AND at >= {piece.first - _SLACK_S}"
        shared = f"digest IN (SELECT digest FROM records WHERE {theirs})"
        first, last, size = run(
            f"SELECT min(at), max(at), count(*) FROM records WHERE {piece.rows} AND NOT {shared}"
        ).fetchone()
        if size and not is_all_one:
            only_theirs = f"{theirs} AND digest NOT IN (SELECT digest FROM records WHERE {piece.rows})"
            (following,) = run(f"SELECT min(at) FROM records WHERE {only_theirs} AND at > ?", [first]).fetchone()
            if following is not None and (following < last or size < _LEAST_FILLING):
                return False
        run(f"DELETE FROM records WHERE {piece.rows} AND {shared}")
        return True

    def _lines_of(self, pieces: list[_Piece]) -> Iterator[tuple[int, Line]]:
        query = "SELECT at, file, numbers, text FROM records WHERE {} ORDER BY rowid"
        rows: list[Iterable[_Row]] = [self._store.execute(query.format(it.rows)) for it in pieces]
        for _, file, numbers, text in heapq.merge(*rows, key=itemgetter(0)):
            for number, line in zip(numbers.split(), text.split("\n"), strict=False):
                yield file, (int(number), line)


def _runs_backwards(lines: list[Line], clock: Clock) -> bool:
    times = [at for at, _, _ in records(lines, clock)]
    steps = [later < earlier for earlier, later in pairwise(times) if later != earlier]
    # One step back is more likely a joint between two parts, except in a journal, which `journalctl -r` reverses.
    least = 1 if any(unwrap_syslog(line) for _, line in lines[:3]) else 2
    return sum(steps) >= least and 3 * sum(steps) > 2 * len(steps)
