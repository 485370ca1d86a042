"""Reads HTCondor's job event logs, as text, JSON or XML."""

import html
import re
from collections.abc import Iterable
from typing import ClassVar

from gridquake.logs.clock import ISO, SLASHED
from gridquake.logs.cursor import Place
from gridquake.logs.htcondor_jobs import RELEVANT, JobEvents

# An event's further lines, such as its table of resources, say nothing about how the job ended.
_MOST_LINES = 20


class TextEvents(JobEvents):
    format = "HTCondor job events"
    # An event of a whole cluster, or of a DAG's script, has -1 as a part of its id.
    signature = re.compile(rf"(\d{{3}}) \(0*(-?\d+)\.0*(-?\d+)\.-?\d+\) ({ISO}|{SLASHED}) ")
    _seam = re.compile(r"(?<=\S) +(?=\d{3} \(\d+\.\d+\.\d+\) )")
    _like_a_head = re.compile(r"\d{3} \(-?\d+\.")
    # The lines of the open event, and the match and the number of its first line.
    _body: list[str] | None = None
    _head: re.Match[str] | None = None
    _head_number = 0
    # The first line since the last event that belongs to no event.
    _stray: Place | None = None

    @classmethod
    def mend(cls, lines: list[tuple[int, str]]) -> Iterable[tuple[int, str]]:
        return ((number, piece) for number, line in super().mend(lines) for piece in cls._seam.split(line))

    def feed(self, lines: Iterable[tuple[int, str]]) -> None:
        """Does the same as `take` for each line. Most lines are an event's details, and they need no call here."""
        understood = 0
        for number, line in lines:
            if (body := self._body) is not None and line[:1] == "\t":
                if len(body) < _MOST_LINES:
                    body.append(line)
            elif body and line == "...":
                self._close()
            else:
                self.number, self.line = number, line
                if not (self.take(line) or self._take_other(line)):
                    continue
            understood += 1
        self.understood += understood
        self.forget_old_jobs()

    def take(self, line: str) -> bool:
        if line == "...":
            if self._stray:
                # An event ends here, and its first line is damaged or missing.
                self.unreadable(self._stray)
            self._close()
        elif head := self.signature.match(line):
            if self._body is not None or self._stray:
                self._close()
            self._head, self._head_number, self._body = head, self.number, [line]
        elif self._like_a_head.match(line):
            self._close()
            self._body = []
            self.unreadable(self.place)
        elif self._body is None:
            # An excerpt may begin in the middle of an event.
            if self._head_number and line.strip():
                self._stray = self._stray or self.place
            return False
        elif line.startswith("..."):
            self._close()
        elif len(self._body) < _MOST_LINES:
            self._body.append(line)
        return True

    def _close(self) -> None:
        head, body = self._head, self._body
        self._head = self._body = self._stray = None
        if head and body and (kind := int(head[1])) in RELEVANT:
            self.event((self.file, self._head_number, body[0]), head[4], kind, f"{head[2]}.{head[3]}", "\n".join(body))

    def end_of_file(self) -> None:
        self._close()


class _Attributes(JobEvents):
    """Reads events that are sets of attributes. The attributes come in any order, on one line or on many."""

    opening: ClassVar[str]
    closing: ClassVar[str]
    attribute: ClassVar[re.Pattern[str]]
    _depth = 0
    _is_indented = False

    def take(self, line: str) -> bool:
        if self._depth and line.startswith(self.opening) and self._is_indented:
            # The next event begins, so the open event was cut off.
            self.end_of_file()
        self._is_indented = line[:1].isspace()
        line = line.strip()
        if not self._depth and not line.startswith(self.opening):
            return False
        if not self._depth:
            self._place: tuple[str, int, str] = self.place
            self._values: dict[str, str] = {}
        self._values.update(self.attribute.findall(line))
        self._depth += (line.startswith(self.opening) or line.endswith(self.opening)) - (
            line.startswith(self.closing) or line.rstrip(",").endswith(self.closing)
        )
        if not self._depth:
            self._close()
        return True

    def feed(self, lines: Iterable[tuple[int, str]]) -> None:
        super().feed(lines)
        self.forget_old_jobs()

    def end_of_file(self) -> None:
        if self._depth:
            self._depth = 0
            self.unreadable(self._place)

    def _close(self) -> None:
        values = {name: self._plain(value) for name, value in self._values.items()}
        kind = re.fullmatch(r"\d{1,3}", values.get("EventTypeNumber", ""))
        if kind and int(kind[0]) not in RELEVANT:
            return
        if not (kind and {"Cluster", "EventTime"} <= values.keys()):
            self.unreadable(self._place)
        else:
            job, stamp = f"{values['Cluster']}.{values.get('Proc', 0)}", values["EventTime"]
            details = " ".join(f"{name}={value}" for name, value in values.items())
            place = (*self._place[:2], f"{stamp} {values.get('MyType', '')} of job {job}: {details}")
            # As in the text format, the reason is the second line.
            reason = next((values[name] for name in _REASONS if name in values), "")
            self.event(place, stamp, int(kind[0]), job, f"{details}\n{reason}")

    @staticmethod
    def _plain(value: str) -> str:
        return value.strip('"')


_REASONS = ("Message", "HoldReason", "ErrorMsg", "DisconnectReason", "Reason")
_NAMES = (
    f"EventTypeNumber|EventTime|MyType|Cluster|Proc|ExecuteHost|SlotName|StartdName|{'|'.join(_REASONS)}"
    "|HoldReasonCode|ReturnValue|TerminatedBySignal|TerminatedAndRequeued|CriticalError"
)


class JsonEvents(_Attributes):
    format = "HTCondor job events, as JSON"
    signature = re.compile(r'.*"EventTypeNumber": *\d')
    opening, closing = "{", "}"
    attribute = re.compile(rf'"({_NAMES})": *("(?:[^"\\]|\\.)*"|[\w.-]+)')


class XmlEvents(_Attributes):
    format = "HTCondor job events, as XML"
    signature = re.compile(r'.*<a n="EventTypeNumber">')
    opening, closing = "<c>", "</c>"
    attribute = re.compile(rf'<a n="({_NAMES})">\s*<(?:b v="|\w+>)([^"<]*)')

    @staticmethod
    def _plain(value: str) -> str:
        return html.unescape(value)
