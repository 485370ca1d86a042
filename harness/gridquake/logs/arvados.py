"""Arvados's dispatch-cloud log: JSON Lines, which may sit behind a journal's prefix or inside a page."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated

import msgspec

from gridquake.history import events

_SOURCE = "dispatcher's log"
_REQUEUES = ("requeueing locked container because crunch-run exited",)
_FINAL_STATES: dict[str, events.JobState] = {"Complete": "succeeded", "Cancelled": "cancelled"}


class _Line(msgspec.Struct):
    msg: str
    time: Annotated[datetime, msgspec.Meta(tz=True)]
    container: str = msgspec.field(name="ContainerUUID", default="")
    instance: str = msgspec.field(name="Instance", default="")
    state: str = msgspec.field(name="State", default="")


_decode = msgspec.json.Decoder(_Line).decode


def _parse(line: str) -> _Line | None:
    try:
        return _decode(line[line.find("{") : line.rfind("}") + 1])
    except msgspec.DecodeError:
        return None


class ArvadosDispatchCloud:
    format = "Arvados dispatch-cloud"

    def __init__(self) -> None:
        self.understood = 0
        # The instance of each container whose attempt has no outcome yet.
        self._instances: dict[str, str] = {}

    def recognises(self, line: str) -> bool:
        parsed = _parse(line)
        return bool(parsed and ("-dz642-" in parsed.container or (parsed.instance and '"InstanceType"' in line)))

    def read(self, lines: Iterable[tuple[int, str]]) -> Iterator[events.Event]:
        first, latest = None, 0.0
        for number, line in lines:
            if not (parsed := _parse(line)):
                continue
            self.understood += 1
            stamp = parsed.time.timestamp()
            first, latest = first or stamp, max(latest, stamp)
            for event in self._events(parsed):
                event.source, event.line, event.earliest, event.latest = _SOURCE, number, stamp, latest
                yield event
        # Nothing but the dispatcher retries a container, so its log shows every order that could explain one.
        sees: tuple[events.Aspect, ...] = ("attempts", "commands")
        yield events.Watching(sees, first or latest, source=_SOURCE, earliest=latest, latest=latest)

    def _events(self, line: _Line) -> Iterator[events.Event]:
        job = line.container
        if line.msg == "crunch-run process started":
            self._instances[job] = line.instance
            yield events.AttemptStarted(job, line.instance)
        elif line.msg in _REQUEUES:
            # "Process ended" says nothing of how; only the requeue shows a failure. It may be logged twice.
            yield from self._end(job, "failed")
        elif line.msg == "killing crunch-run process":
            yield from self._end(job, "interrupted")
        elif line.msg == "dropping container from queue" and line.state in _FINAL_STATES:
            yield from self._end(job, "succeeded" if line.state == "Complete" else "interrupted")
            yield events.JobSeen(job, _FINAL_STATES[line.state])

    def _end(self, job: str, outcome: events.Outcome) -> Iterator[events.Event]:
        if job in self._instances:
            yield events.AttemptEnded(job, self._instances.pop(job), outcome)
