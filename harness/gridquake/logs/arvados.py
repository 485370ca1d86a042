"""Reads Arvados's dispatch-cloud log. The log is JSON Lines, possibly after a journal's prefix or inside a page."""

import re

import msgspec

from gridquake.history import events
from gridquake.logs.reader import Reader

_RELEVANT = {
    "crunch-run process started",
    "killing crunch-run process",
    "requeueing locked container because crunch-run exited",
    "dropping container from queue",
    "set idle behavior",
}
_FINAL_STATES: dict[str, events.JobState] = {"Complete": "succeeded", "Cancelled": "cancelled"}


class _Line(msgspec.Struct):
    msg: str
    time: str
    container: str = msgspec.field(name="ContainerUUID", default="")
    instance: str = msgspec.field(name="Instance", default="")
    state: str = msgspec.field(name="State", default="")
    idle_behavior: str = msgspec.field(name="IdleBehavior", default="")


class DispatchCloud(Reader):
    format = "Arvados dispatch-cloud"
    scheduler = "arvados"
    signature = re.compile(
        r'(?=.*"msg": ?")(?=.*(?:"ContainerUUID": ?"\w+-dz642-|"InstanceType":|"IdleBehavior":)).*\{'
    )
    _decode = msgspec.json.Decoder(_Line).decode

    def take(self, line: str) -> bool:
        entry = self._decode(line[line.find("{") : line.rfind("}") + 1])
        job, message = entry.container, entry.msg
        if message not in _RELEVANT or not self.at(entry.time):
            return True
        if message == "crunch-run process started":
            self.started(job, entry.instance)
        elif message == "killing crunch-run process":
            self.ended(job, "interrupted")
        elif message == "set idle behavior":
            verb: events.HostVerb = "undrain" if entry.idle_behavior == "run" else "drain"
            self.acknowledged(events.HostCommand(0, verb, "name", entry.instance))
        elif message != "dropping container from queue":
            # "Process ended" does not say how the process ended. Only the requeue shows a failure.
            self.ended(job, "failed")
        elif entry.state in _FINAL_STATES:
            self.ended(job, "succeeded" if entry.state == "Complete" else "interrupted")
            self.emit(events.JobSeen(job, _FINAL_STATES[entry.state]))
        return True
