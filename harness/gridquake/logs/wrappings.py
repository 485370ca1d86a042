"""Removes the text that syslog, a mail or a web page puts around a log's lines."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

import msgspec

from gridquake.logs.clock import ISO, SYSLOG

# Groups: the stamp, the host, the program, and the message.
_SYSLOG_LINE = re.compile(
    rf"(?:<\d+>)?(?:[A-Z][a-z]{{2}} (?=\d{{4}}-))?({SYSLOG}|{ISO}) (?:[A-Z]{{3,4}} (?=\S+ \S+: ))?"
    r"(?:([\w.-]+) )?([\w./-]+)(?:\[\d+\])?: ?(.*)"
)
_RFC_5424_LINE = re.compile(rf"<\d+>1 ({ISO}) (\S+) (\S+) \S+ \S+ (?:-|(?:\[.*?\])+) ?(.*)")
_ANY_SYSLOG_LINE = re.compile(
    rf"<\d+>|{SYSLOG} (?![A-Z]+\b[: ])\S+ (?:\S+:|-- MARK|last message)|(?:[A-Z][a-z]{{2}} )?{ISO} "
    r"(?:(?:[A-Z]{3,4} )?[\w.-]+ \S+\[\d+\]:|(?![A-Z]+ )[\w.-]+ [\w./()@-]+:)|\{.*__REALTIME_TIMESTAMP.*\}$"
)
# The operating system's own programs, which tell of other programs' crashes.
SYSTEM = re.compile(r"systemd|kernel|abrt|earlyoom|init$")
_CONTAINER_STAMP = re.compile(r"^\d{4}-[\d:T-]+\.\d+Z (?=\[?\d\d[\d/])")
# A format whose own stamp looks like the journal's uses this pattern to reject the journal's lines.
NOT_SYSLOG = r"(?!\S+ [\w./-]+\[\d+\]: )"

_BREAK = re.compile(r"</?(?:br|p|pre|div|li|tr|blockquote)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?(?:span|code|tt|td|font|em|strong|html|body)\b[^<>]*>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
# A mail's quote marks, an indent, and what Compose or grep puts before a line.
_MARGIN = re.compile(
    r"(?:[\s>]|^[A-Za-z][\w.-]* +\| (?=\[|\d+/|\d{4}-)"
    r"|^[A-Za-z./][\w./-]*:(?:\d+:)?(?=\[|\d+/|\d{4}-|\d{3} \()|^\d+:(?=\[|\d+/|\d{4}-))*"
)
# What `tail` and `head` print between files.
TAIL_HEADING = re.compile(r"==> (.+) <==$")
ELISION = re.compile(r"\W*(?:\.\.\.|…|\. \. \.|<?snip>?)")


class _JournalEntry(msgspec.Struct):
    microseconds: int = msgspec.field(name="__REALTIME_TIMESTAMP")
    message: str = msgspec.field(name="MESSAGE")
    host: str = msgspec.field(name="_HOSTNAME", default="")
    program: str = msgspec.field(name="SYSLOG_IDENTIFIER", default="")


def unstamp(line: str) -> str:
    """Removes the stamp that a container's runtime puts before a line which already has a stamp."""
    return _CONTAINER_STAMP.sub("", line)


def unwrap_syslog(line: str) -> tuple[str, str, str, str] | None:
    if line[:1] == "{" and "__REALTIME_TIMESTAMP" in line:
        with suppress(msgspec.DecodeError, OverflowError, ValueError):
            entry = msgspec.json.decode(line, type=_JournalEntry, strict=False)
            stamp = datetime.fromtimestamp(entry.microseconds / 1e6, UTC).isoformat(timespec="microseconds")
            return stamp, entry.host, entry.program, entry.message
    match = _SYSLOG_LINE.match(line) or _RFC_5424_LINE.match(line)
    return (match[1], match[2] or "", match[3], match[4]) if match else None


def is_a_syslogs(line: str) -> bool:
    """Tells whether a line has the prefix of a syslog or a journal, whichever program wrote the line."""
    return bool(_ANY_SYSLOG_LINE.match(line))


def unpaste(line: str) -> Iterator[str]:
    """Yields the log lines that are in one line of a page or a mail."""
    for piece in _BREAK.split(_COLOUR.sub("", line)):
        piece = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TAG.sub("", piece)).replace("\xa0", " ")
        margin = _MARGIN.match(piece)
        if piece := piece[margin.end() if margin else 0 :]:
            yield piece
