"""Loads a table of signs, and finds what a line means by it."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import yaml
from msgspec import Struct

from gridquake.history.errors import InputError
from gridquake.history.troubles import Trouble
from gridquake.logs.signs.template import NUMERIC_JOB_ID, Template, words_of

DIGITS = b"0123456789"
_MOST_SHAPES = 50_000
# A template with several `*` would be slow on a very long line.
_LONGEST_SEARCHED = 600


class Entry(Struct, forbid_unknown_fields=True, frozen=True):
    """One thing that can go wrong, and the messages that show it."""

    kind: Trouble
    # A whole sentence that says what happened.
    what: str
    lines: tuple[str, ...]
    # What to look at next. The default is the advice for the whole kind.
    next: str = ""
    # The messages that say that the trouble is over.
    ends: tuple[str, ...] = ()
    # The daemon that writes these lines, if only one daemon does.
    daemon: str = ""
    # Whether this usually follows from other trouble on the same host or job, and is then a part of that incident.
    is_an_effect: bool = False
    # A healthy cluster has a few of these lines. They make an incident only if there are this many within an hour.
    at_least: int = 1
    # With `{seconds}`: a shorter time is healthy.
    longer_than_s: float = 0
    # The invariant that could judge the same behaviour in a test cluster.
    tested_by: str = ""


class TableFile(Struct, forbid_unknown_fields=True):
    # Matches an error line. An error that the table does not know stops a pass.
    errors: str = "(?!)"
    # Finds a job's id anywhere in a line. The first group that matches is the id.
    jobs: str = "(?!)"
    # What a `{job}` matches.
    job_id: str = NUMERIC_JOB_ID
    # A `{daemon}` must match this, so that other programs' crashes are left out.
    daemons: str = "(?!)"
    # Messages that look troubling and are not. These are tried first.
    harmless: tuple[str, ...] = ()
    signs: tuple[Entry, ...] = ()


class Meaning(NamedTuple):
    # None stands for an error that the table does not know.
    entry: Entry | None
    is_an_end: bool
    # The text of each placeholder.
    parts: dict[str, str]


class _Row(NamedTuple):
    number: int
    template: Template
    # None stands for a harmless message.
    entry: Entry | None
    is_an_end: bool


class Table:
    def __init__(self, file: TableFile) -> None:
        # These are the signs that the operating system gives for any scheduler.
        shared = _read("system")
        self._errors, self._jobs = re.compile(file.errors), re.compile(file.jobs)
        self._daemons = re.compile(file.daemons, re.IGNORECASE)
        texts: list[tuple[str, Entry | None, bool]] = [(it, None, False) for it in (*file.harmless, *shared.harmless)]
        for entry in (*file.signs, *shared.signs):
            texts += [(it, entry, False) for it in entry.lines] + [(it, entry, True) for it in entry.ends]
        self._by_word: dict[str, list[_Row]] = defaultdict(list)
        for number, (text, *rest) in enumerate(texts):
            template = Template(text, file.job_id)
            self._by_word[max(sorted(template.words), key=len)].append(_Row(number, template, *rest))  # type: ignore[arg-type]
        # A line's shape is the line without its digits. Most lines have one of a few shapes that mean no trouble.
        self.quiet_shapes: set[bytes] = set()

    def meaning(self, line: str, *, is_the_schedulers: bool = True) -> Meaning | None:
        """Returns None for a line that means no trouble. Another program's error is none of the scheduler's."""
        line = line[:_LONGEST_SEARCHED]
        words, is_an_error = words_of(line), self._errors.search(line)
        rows = [row for word in words & self._by_word.keys() for row in self._by_word[word]]
        rows = sorted(row for row in rows if row.template.words <= words)
        if not (rows or is_an_error):
            if len(self.quiet_shapes) > _MOST_SHAPES:
                self.quiet_shapes.clear()
            self.quiet_shapes.add(line.encode().translate(None, DIGITS))
        for row in rows:
            if match := row.template.pattern.search(line):
                parts = match.groupdict()
                if "daemon" in parts and not self.is_a_daemon(parts["daemon"]):
                    continue
                if not row.entry or float(parts.get("seconds", "inf")) < row.entry.longer_than_s:
                    return None
                return Meaning(row.entry, row.is_an_end, self._job_in(line) | parts)
        return Meaning(None, False, self._job_in(line)) if is_an_error and is_the_schedulers else None

    def is_a_daemon(self, program: str) -> bool:
        return bool(self._daemons.fullmatch(program))

    def _job_in(self, line: str) -> dict[str, str]:
        found = self._jobs.search(line)
        return {"job": next(filter(None, found.groups()), "")} if found else {}


@cache
def built_in_table(scheduler: str) -> Table:
    return Table(_read(scheduler))


def _read(name: str) -> TableFile:
    path = Path(__file__).with_name(f"{name}.yaml")
    try:
        return msgspec.convert(yaml.load(path.read_bytes(), yaml.CSafeLoader), TableFile)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {error}") from None
