"""Reads HTCondor's job event logs, as text, JSON or XML."""

import html
import re
from collections.abc import Iterable
from typing import ClassVar

from gridquake.history import events
from gridquake.history.recent import forget_oldest
from gridquake.logs.clock import ISO, SLASHED
from gridquake.logs.reader import LONG_RUN_S, SHORT_RUN_S, Place, Reader

_EXECUTE, _CANNOT_EXECUTE, _EVICTED, _TERMINATED, _EXCEPTION, _ABORTED = 1, 2, 4, 5, 7, 9
_HELD, _RELEASED, _REMOTE_ERROR, _NOT_RECONNECTED = 12, 13, 21, 24
_FAILURES = {_CANNOT_EXECUTE, _EXCEPTION, _REMOTE_ERROR, _NOT_RECONNECTED}
_RELEVANT = {_EXECUTE, _EVICTED, _TERMINATED, _ABORTED, _HELD, _RELEASED, *_FAILURES}
_HOST = re.compile(r"slot[\d_]+@([\w.-]*\w)|alias=([\w.-]+)|<([\d.]+)[:>]")
_STATUS = re.compile(r"return value (\d+)|ReturnValue=(\d+)|Abnormal termination|TerminatedBySignal=")
_BY_A_USER = re.compile(r"\(by user |\bCode 1 |HoldReasonCode=1\b")


class _JobEvents(Reader):
    scheduler = "htcondor"

    def _begin(self) -> None:
        super()._begin()
        # For each requeued job: the kind of event that ended its last attempt, and whether the outcome is settled.
        self._last_ends: dict[str, tuple[int, bool]] = {}

    def feed(self, lines: Iterable[tuple[int, str]]) -> None:
        super().feed(lines)
        forget_oldest(self._last_ends)

    def _event(self, place: Place, stamp: str, kind: int, job: str, details: str) -> None:
        # This does the same as `back_at`, which is too slow to use for every event.
        here, (self.file, self.number, self.line) = self.place, place
        if self.at(stamp):
            self._act(kind, job, details)
        self.file, self.number, self.line = here

    def _act(self, kind: int, job: str, details: str) -> None:
        if kind == _EXECUTE:
            self.started(job, _host(details))
        elif kind in (_TERMINATED, _ABORTED):
            self._last_ends.pop(job, None)
            failed = kind == _TERMINATED and _failed(details)
            self.ended(job, "interrupted" if kind == _ABORTED else "failed" if failed else "succeeded")
            self.emit(events.JobSeen(job, "cancelled" if kind == _ABORTED else "failed" if failed else "succeeded"))
        elif kind == _RELEASED:
            self._last_ends.pop(job, None)
            if _BY_A_USER.search(details):
                self.acknowledged(events.JobCommand(0, "release", "job", job, [job]))
        elif kind == _EVICTED or (kind == _HELD and _BY_A_USER.search(details)):
            failed = _failed(details) and bool(re.search("and was requeued|TerminatedAndRequeued=t", details))
            if (
                kind == _EVICTED
                and job in self.attempts
                and not re.search("(?i)preempt|checkpointed|vacate", details.replace("not checkpointed", ""))
            ):
                failed |= self.latest - self.attempts[job][1] < SHORT_RUN_S and "return value 0" not in details
            ran_long = job in self.attempts and self.earliest - self.attempts[job][1] > LONG_RUN_S
            if self.ended(job, "failed" if failed else "interrupted"):
                self._last_ends[job] = kind, failed or ran_long
        elif not re.search("Warning from|CriticalError=[0f]", details):
            self._failure(kind, job, details)

    def _failure(self, kind: int, job: str, details: str) -> None:
        """Records a failure once. Several events can report one failure, and its execute event can be missing."""
        last_kind, counted = self._last_ends.get(job, (kind, True))
        if job not in self.attempts:
            if kind == last_kind and (kind != _HELD or job not in self._last_ends):
                self.started(job, _host(details))
            elif kind == _HELD and not counted:
                # What looked like a plain eviction was the first half of this failure.
                self.attempts[job] = "", self.earliest
        if self.ended(job, "failed"):
            self._last_ends[job] = kind, True


class TextEvents(_JobEvents):
    format = "HTCondor job events"
    signature = re.compile(rf"(\d{{3}}) \((\d+)\.(\d+)\.\d+\) ({ISO}|{SLASHED}) ")
    _seam = re.compile(r"(?<=\S) +(?=\d{3} \(\d+\.\d+\.\d+\) )")
    _head: re.Match[str] | None = None
    _inside = False

    @classmethod
    def mend(cls, lines: list[tuple[int, str]]) -> Iterable[tuple[int, str]]:
        return ((number, piece) for number, line in super().mend(lines) for piece in cls._seam.split(line))

    def take(self, line: str) -> bool:
        if line[:1] == "0" and (head := self.signature.match(line)):
            self._close()
            self._inside = True
            if int(head[1]) in _RELEVANT:
                self._head, self._place, self._body = head, (self.file, self.number, line), [line]
        elif not self._inside:
            return False
        elif line.startswith("..."):
            self._close()
        elif self._head and len(self._body) < 20:
            self._body.append(line)
        return True

    def _close(self) -> None:
        head, self._head, self._inside = self._head, None, False
        if head:
            self._event(self._place, head[4], int(head[1]), f"{int(head[2])}.{int(head[3])}", " ".join(self._body))

    def end_of_file(self) -> None:
        self._close()


class _Attributes(_JobEvents):
    """Reads events that are sets of attributes. The attributes come in any order, on one line or on many."""

    opening: ClassVar[str]
    closing: ClassVar[str]
    attribute: ClassVar[re.Pattern[str]]
    _depth = 0

    def take(self, line: str) -> bool:
        line = line.strip()
        if not self._depth and not line.startswith(self.opening):
            return False
        if not self._depth:
            self._place: tuple[str, int, str] = self.file, self.number, ""
            self._values: dict[str, str] = {}
        self._values.update(self.attribute.findall(line))
        self._depth += (line.startswith(self.opening) or line.endswith(self.opening)) - (
            line.startswith(self.closing) or line.rstrip(",").endswith(self.closing)
        )
        if not self._depth:
            self._close()
        return True

    def _close(self) -> None:
        values = {name: self._plain(value) for name, value in self._values.items()}
        if int(values.get("EventTypeNumber", -1)) in _RELEVANT and {"Cluster", "EventTime"} <= values.keys():
            job, stamp = f"{values['Cluster']}.{values.get('Proc', 0)}", values["EventTime"]
            details = " ".join(f"{name}={value}" for name, value in values.items())
            place = (*self._place[:2], f"{stamp} {values.get('MyType', '')} of job {job}: {details}")
            self._event(place, stamp, int(values["EventTypeNumber"]), job, details)

    @staticmethod
    def _plain(value: str) -> str:
        return value.strip('"')


_NAMES = (
    "EventTypeNumber|EventTime|MyType|Cluster|Proc|ExecuteHost|SlotName|StartdName|Message|Reason|HoldReason"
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


def _host(details: str) -> str:
    found = _HOST.search(details)
    return found[found.lastindex or 0] if found else ""


def _failed(details: str) -> bool:
    status = _STATUS.search(details)
    return bool(status and (status[1] or status[2]) != "0")
