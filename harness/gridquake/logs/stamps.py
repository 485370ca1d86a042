"""Finds the time of each record of a log, whatever the log's format is. That is enough to put the records in order."""

import re
from collections.abc import Iterable, Iterator

from gridquake.logs.clock import ISO, SLASHED, SYSLOG, Clock
from gridquake.logs.wrappings import is_a_syslogs

Line = tuple[int, str]
# A time, the text by which a copy of the record is known, and the record's lines.
Record = tuple[float, str, list[Line]]

_NUMBER = r"[12]\d{9}(?:\.?\d+)?"
_BEFORE = r'(?:[\[(]|<\d+>(?:1 )?|\d{3} \([\d.]+\) |[A-Z][a-z]{2} (?=\d{4}-)|time=")?'
# A stamp is at the start of its line, in a field of JSON or XML, or in a field of Grid Engine's accounting.
_STAMP = re.compile(
    rf"{_BEFORE}({ISO}|{SLASHED}|{SYSLOG}|{_NUMBER})"
    rf'|\s*+(?=[{{"<]).*?"(?:time|end_time|EventTime|__REALTIME_TIMESTAMP)"(?: ?: ?"?|><s>)({ISO}|{_NUMBER})'
    rf"|(?:[^:]*+:){{10}}({_NUMBER}):"
    rf"|end_time +(?:\w{{3}} )?({ISO}|{SLASHED}|{SYSLOG})",
    re.ASCII,
)
# These lines begin a record whose stamp is on a later line.
_OPENING = re.compile(r"\{$|<c>$|={20}")
# Other ways to write a time, which gridquake does not read.
_ANY_TIME = re.compile(r".{0,30}?(?:\d:\d\d:\d\d|\b1\d{9}\b)|\{.*(?:\d:\d\d:\d\d|\b1\d{9})")
# A comment, a setting, or an address.
_NO_LOG_LINE = re.compile(r"\s*(?:[#$]|<\[?[\d:.]+\]?:\d+[?>]|[A-Za-z][\w.-]* ?[=:])")
_LONGEST_RECORD = 1000


def looks_like_a_log(lines: list[str]) -> bool:
    """Tells whether a good part of the lines have a time near their start. A syslog's lines do not count."""
    timed = [it for it in lines if _STAMP.match(it) or (_ANY_TIME.match(it) and not _NO_LOG_LINE.match(it))]
    return 3 * sum(not is_a_syslogs(line) for line in timed) > len(lines)


def records(lines: Iterable[Line], clock: Clock) -> Iterator[Record]:
    """A line with no stamp belongs to the record before it. Lines with no stamp at all are one record, at time 0."""
    at, head, is_opened = None, "", False
    held: list[Line] = []
    for pair in lines:
        line = pair[1]
        now = _time_of(line, clock)
        opens = now is None and bool(_OPENING.match(line))
        if at is not None and (opens or now is not None or len(held) >= _LONGEST_RECORD):
            yield at, _text_of(held) if is_opened or not head else head, held
            at, head, held, is_opened = None if opens or now is not None else at, "", [], False
        is_opened |= opens
        if now is not None:
            at, head = now, line
        held.append(pair)
    if held:
        yield at or 0.0, _text_of(held) if is_opened or not head else head, held


def _time_of(line: str, clock: Clock) -> float | None:
    if not (match := _STAMP.match(line)):
        return None
    stamp = match[match.lastindex or 0]
    try:
        return clock.read(stamp) if ":" in stamp or "." in stamp else float(f"{stamp[:10]}.{stamp[10:]}")
    except (ValueError, OverflowError):
        return None


def _text_of(lines: list[Line]) -> str:
    return "".join(line for _, line in lines)
