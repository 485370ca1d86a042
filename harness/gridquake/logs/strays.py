"""Decides which of the lines that a reader did not take must stop a pass."""

import re

from gridquake.logs.clock import ISO, SLASHED
from gridquake.logs.wrappings import ELISION

# A message of several lines has a few lines with no stamp. This many in a row are something else.
_LONGEST_RUN = 5
# Lines that say nothing by themselves: an indented part of a message, an attribute, a stack's frame, a comment, a
# rule of dashes, the frame around events, and the remarks of systemctl, journalctl, syslog, tail and logrotate.
_SAYS_NOTHING = re.compile(
    r"\s|[\W_]*$|[\w.]+ = |#|[\w./+-]+(?:\(\S*\))? ?\[0x[\da-f]+\]|Backtrace |Stack (?:dump|trace) |Module \S+ "
    r"|(?:Loaded|Active|Docs|Process|Main PID|Tasks|Memory|CPU|CGroup|Drop-In|Status): |\W ?[─\w]\S*\.service - |[└├]─"
    r"|-- |==> |<\?xml|<!DOCTYPE|</?classads>|.* last message repeated|.* logfile turned over"
)
# A line that begins like a stamp or a record, or has many bytes that are not text.
_DAMAGED = re.compile(
    r"(?=[^A-Za-z\s]|[A-Z][a-z]{2} +\d).{0,24}\d:\d\d:\d|\W?\d{4}-\d\d-|\d{10}|\{\"|(?:[^\s:|]*[:|]){5}"
    r"|(?:.*?[\x01-\x08\x0e-\x1a\ufffd]){4}"
)
# A comment, a heading, or a stamp with an empty message.
_IS_WHOLE = re.compile(rf"#|--|==>|\[?(?:{ISO}|{SLASHED})\]?$")
_ERROR = re.compile(
    r"(?:[\w./\[\]-]+: )*(?:(?i:error|fatal|panic|critical)(?: error)?:|ERROR\b|FATAL\b)"
    r"|.{0,80}(?:Segmentation fault|\(core dumped\)|Assertion .* failed|Traceback \(most recent)|terminate called "
    r"|\s*(?:Active: failed |Main PID: \d+ \(code=(?:dumped|killed, signal=(?:SEGV|ABRT)))"
)
_TIME = re.compile(r"\d\d:\d\d:\d\d|\b1\d{9}:")
DAMAGED = "Lines are damaged, or have a format that gridquake does not know."
WITHOUT_A_STAMP = "Error lines have no time stamp, and gridquake does not know them."
RUN_TOGETHER = "A very long line holds many lines of the log, and most of them were not read."
_UNKNOWN_RUN = "A part of the file has no format that gridquake knows."


def is_an_error(line: str) -> bool:
    return bool(_ERROR.match(line))


def holds_many_lines(text: str) -> bool:
    return len(_TIME.findall(text)) > 2


class Strays:
    """Counts the lines in a row that a reader did not take."""

    def __init__(self) -> None:
        self._last, self._run = 0, 0.0

    def complaint(self, number: int, line: str, *, is_before_the_log: bool) -> str:
        """Returns why a line stops a pass, or nothing."""
        # A blank line does not end a run.
        if not 0 <= number - self._last <= 2:
            self._run = 0
        self._last = number
        if _DAMAGED.match(line[:200]) and not _IS_WHOLE.match(line):
            return DAMAGED
        if _SAYS_NOTHING.match(line) or ELISION.fullmatch(line):
            return ""
        # A line with no digit may be a person's words. A mail has many of those, above all before the log.
        self._run += 1 if any(map(str.isdigit, line)) else 0 if is_before_the_log else 0.5
        return _UNKNOWN_RUN if self._run >= _LONGEST_RUN else ""
