"""Reads a log file of any size, compressed or not, in blocks of lines."""

import io
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from xopen import xopen

from gridquake.history.errors import InputError
from gridquake.history.jsonl import is_header
from gridquake.logs.reader import Reader
from gridquake.logs.signs.table import DIGITS

# Blocks are small, because a folder may hold thousands of hosts' logs, and all the logs are open at once.
_BLOCK_CHARS = 2**15
# A file of at most this many blocks may be a pasted excerpt, so its lines are repaired.
_EXCERPT_BLOCKS = 8
# A syslog may have many lines from other programs before the scheduler's first line.
_SEARCHED_BLOCKS = 512
_LONGEST_LINE = 2**20
_WHOLE_LINES = 100
_FIRST_LINES, _KEPT_CHARS = 20, 300


@dataclass
class LogFile:
    path: Path
    # The file's name as the user knows it.
    name: str
    readers: list[type[Reader]] = field(default_factory=list)
    # These include the readers of other schedulers, where `readers` has only those of one.
    all_readers: list[type[Reader]] = field(default_factory=list)
    is_history: bool = False
    is_excerpt: bool = False
    is_empty: bool = False
    # Whether no line had the signature of a format.
    is_guessed: bool = False
    first_lines: list[str] = field(default_factory=list)
    last_lines: list[str] = field(default_factory=list)
    # Why the file could not be read.
    damage: str = ""
    lines: int = 0
    understood: int = 0
    bytes_read: int = 0

    def as_read_for(self, scheduler: str) -> "LogFile":
        return replace(self, readers=[it for it in self.readers if it.scheduler == scheduler], all_readers=self.readers)

    def texts(self) -> Generator[tuple[int, str], None, None]:
        """Yields texts of whole lines, each with the number of its first line."""
        try:
            with self.path.open("rb") as raw, xopen(raw, "rb", threads=0) as unpacked:
                text = io.TextIOWrapper(unpacked, encoding="utf-8-sig", errors="replace")
                number = 1
                while block := text.read(_BLOCK_CHARS):
                    # A crash can leave a run of NULs before the next line.
                    lines = (block + text.readline(_LONGEST_LINE)).replace("\0", "").removesuffix("\n")
                    self.bytes_read = os.lseek(raw.fileno(), 0, os.SEEK_CUR)
                    yield number, lines
                    number += lines.count("\n") + 1
                    self.lines = number - 1
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror or error}") from None
        except Exception as error:
            # Each compression library has errors of its own.
            raise InputError(f"{self.name}: cannot be unpacked: {error}") from None

    def blocks(self) -> Generator[tuple[int, list[str]], None, None]:
        with closing(self.texts()) as texts:
            lines: list[str] = []
            for first, text in texts:
                yield first, (lines := text.split("\n"))
            self.last_lines = [line[:_KEPT_CHARS] for line in lines[-_FIRST_LINES:]]

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """Yields the lines that are not blank, each with its number."""
        return (pair for first, lines in self.blocks() for pair in enumerate(lines, first) if pair[1].strip())

    def survey(self, given: Sequence[type[Reader]] = ()) -> None:
        """Detects the file's format from its content, unless the readers are given."""
        with closing(self.blocks()) as blocks:
            shapes: set[bytes] = set()
            guessed: list[type[Reader]] = []
            for turn in range(_SEARCHED_BLOCKS // _EXCERPT_BLOCKS):
                some = list(islice(blocks, _EXCERPT_BLOCKS))
                lines = [(n, line) for first, block in some for n, line in enumerate(block, first) if line.strip()]
                is_last = len(some) < _EXCERPT_BLOCKS
                if not turn:
                    self.is_empty, self.is_excerpt = is_last and not lines, is_last
                    self.is_history = bool(lines) and is_header(lines[0][1])
                    self.first_lines = [line[:_KEPT_CHARS] for _, line in lines[:_FIRST_LINES]]
                if self.is_history or self.is_empty:
                    return
                # Import late. The readers' patterns take 0.1 s to compile, and a history does not need them.
                from gridquake.logs.recognising import by_likeness, by_signature

                self.readers = list(given) or by_signature(_new_ones(lines, shapes), is_excerpt=self.is_excerpt)
                if self.readers:
                    return
                guessed = guessed or by_likeness(lines, self.path.name, is_excerpt=self.is_excerpt)
                if is_last:
                    break
            self.readers, self.is_guessed = guessed, True


def _new_ones(lines: list[tuple[int, str]], shapes: set[bytes]) -> list[tuple[int, str]]:
    """Leaves out each line that differs from an earlier line only in its digits. A short excerpt stays whole."""
    new = []
    for number, line in lines:
        if (shape := line.encode().translate(None, DIGITS)) not in shapes or number <= _WHOLE_LINES:
            shapes.add(shape)
            new.append((number, line))
    return new
