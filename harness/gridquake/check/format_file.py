"""The formats that `--format` can name: a built-in format, or a vendor's YAML file that describes a log."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from gridquake.history.errors import InputError, unknown
from gridquake.history.troubles import Trouble
from gridquake.logs.clock import ISO, SLASHED, SYSLOG, UNIX
from gridquake.logs.declared import ANY_JOB_ID, DeclaredReader, Happening
from gridquake.logs.formats import FORMATS
from gridquake.logs.reader import Reader
from gridquake.logs.signs.table import Entry, Table, TableFile
from gridquake.logs.signs.template import Template, placeholders_in, regex_of
from gridquake.scenario.versions import Versioned, read_versioned
from gridquake.scenario.yaml_file import Between, Like, Model, decode

_COLUMNS = {
    "time": rf"(?P<time>{ISO}|{SLASHED}|{SYSLOG}|{UNIX})",
    "host": r"(?P<host>[\w.-]+)",
    "daemon": r"(?P<daemon>[\w-]+)",
    "level": r"[A-Za-z]+",
    "number": r"\d+",
}
_ERROR_LEVELS = "E C F err error severe crit critical alert emerg fatal panic"


class _Message(Like):
    """Checks a template while the file is read, so that a mistake gets its line. An editor checks only the pattern."""

    def check(self, text: str) -> None:
        Template(text)


Message = Annotated[str, _Message(".*[A-Za-z].*", "template")]
Word = Annotated[str, Like(r"[\w-]+", "name: use letters, digits, `_` and `-`")]


@dataclass(kw_only=True)
class DeclaredSign(Model):
    # The kind of incident.
    kind: Trouble
    # A whole sentence that says what happened.
    what: str
    # Templates of the messages that show this trouble. A template may match anywhere in a line.
    lines: list[Message]
    # What to look at next.
    next: str = ""
    # Templates of the messages that say that the trouble is over.
    ends: list[Message] = field(default_factory=list)
    # Whether this usually follows from other trouble on the same host or job, and is then a part of that incident.
    is_an_effect: bool = False
    # The lines make an incident only if there are this many within an hour.
    at_least: Annotated[int, Between(1, 10_000)] = 1
    # With `{seconds}`: a shorter time is healthy.
    longer_than_s: int = 0

    def entry(self) -> Entry:
        return Entry(
            self.kind,
            self.what,
            tuple(self.lines),
            next=self.next,
            ends=tuple(self.ends),
            is_an_effect=self.is_an_effect,
            at_least=self.at_least,
            longer_than_s=self.longer_than_s,
        )


@dataclass(kw_only=True)
class FormatFile(Versioned):
    # The scheduler's name.
    name: Word
    # All that is before the message. It has `{time}`, and may have `{host}`, `{daemon}`, `{level}`, `{number}` and `*`.
    begins: str
    # The levels that mean an error. An error stops a pass, unless `harmless` or `signs` has it.
    error_levels: list[Annotated[str, Like("[A-Za-z]+", "level: use letters")]] = field(
        default_factory=_ERROR_LEVELS.split
    )
    # The scheduler's programs. A `{daemon}` in a sign, or in a line of systemd or the kernel, must be one of these.
    daemons: list[Word] = field(default_factory=list)
    # Templates of the messages that the invariants need. A template must match at the start of the message.
    events: dict[Happening, list[Message]] = field(default_factory=dict)
    # Templates of errors that mean no trouble.
    harmless: list[Message] = field(default_factory=list)
    # What the troubling lines mean.
    signs: list[DeclaredSign] = field(default_factory=list)

    def __post_init__(self) -> None:
        try:
            self._columns = placeholders_in(self.begins, _COLUMNS)
        except ValueError as error:
            self.fail("begins", str(error))
        if "time" not in self._columns:
            self.fail("begins", "`begins` needs {time}, where the line has its time stamp")
        if self.begins.rstrip().endswith("*"):
            self.fail("begins", "`begins` cannot end with `*`; end it with the text that is just before the message")
        for happening, texts in self.events.items():
            for text in texts:
                if happening.startswith("attempt") and "{job}" not in text:
                    self.fail("events", f"{text!r} needs {{job}}, where the message has the job's id", happening)
        given = self.events.get
        if given("attempt_requeued") and not (given("attempt_failed") or given("attempt_started")):
            self.fail("events", "`attempt_requeued` needs `attempt_started` too", "attempt_requeued")

    def reader(self) -> type[Reader]:
        table = Table(
            TableFile(
                errors=self._errors(),
                job_id=ANY_JOB_ID,
                daemons="|".join(map(re.escape, self.daemons)) or rf"{re.escape(self.name)}[\w-]*",
                harmless=tuple(self.harmless),
                signs=tuple(sign.entry() for sign in self.signs),
            )
        )

        class VendorsLog(DeclaredReader):
            format = f"{self.name} log"
            scheduler = self.name
            begins = self._begins(_COLUMNS["level"])
            happenings = self.events

            @classmethod
            def table(cls) -> Table:
                return table

        return VendorsLog

    def _begins(self, level: str) -> str:
        return regex_of(self.begins.strip(), _COLUMNS | {"level": level}) + r"\s*+"

    def _errors(self) -> str:
        """If the lines have no column for the level, a level's name anywhere in the line marks an error."""
        if "level" in self._columns:
            return "^" + self._begins(rf"(?i:{'|'.join(self.error_levels) or '(?!)'})(?![A-Za-z])")
        return rf"(?i)\b(?:{'|'.join(level for level in self.error_levels if len(level) > 1) or '(?!)'})\b"


def readers_for(option: str) -> tuple[type[Reader], ...]:
    """Returns the readers for the text of `--format`."""
    if option in FORMATS:
        return FORMATS[option]
    if option.endswith((".yaml", ".yml")):
        return (decode(read_versioned(Path(option)), FormatFile).reader(),)
    raise InputError(f"{unknown('format', option, FORMATS)}; the name of a format's own file ends in .yaml")
