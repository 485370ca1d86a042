"""Reads Arvados's dispatch-cloud log. The log is JSON Lines or text, perhaps with a prefix or inside a page."""

import re

import msgspec

from gridquake.history import events
from gridquake.logs.reader import Reader
from gridquake.logs.signs.table import DIGITS

_RELEVANT = {
    "crunch-run process started",
    "killing crunch-run process",
    "requeueing locked container because crunch-run exited",
    "dropping container from queue",
    "set idle behavior",
}
_FINAL_STATES: dict[str, events.JobState] = {"Complete": "succeeded", "Cancelled": "cancelled"}
# One field of the text format. A value has quotes only if it needs them.
_FIELD = re.compile(r'(\w+)=(?:"((?:[^"\\]++|\\.)*+)"|(?!")(\S*))')
_TEXT_LINE = re.compile(r'time="[^"]+" level=\w+ msg=')
# Go prints this as the program dies. The line has a time only in a journal.
_PANIC = re.compile(r"(?:\[(.+?)\] )?(?:panic|fatal error): ")


class _Line(msgspec.Struct):
    msg: str
    time: str
    level: str = "info"
    error: object = ""
    container: str = msgspec.field(name="ContainerUUID", default="")
    # Old releases write the whole record of the instance.
    instance: object = msgspec.field(name="Instance", default="")
    state: str = msgspec.field(name="State", default="")
    idle_behavior: str = msgspec.field(name="IdleBehavior", default="")

    @property
    def host(self) -> str:
        return self.instance if isinstance(self.instance, str) else ""


class DispatchCloud(Reader):
    format = "Arvados dispatch-cloud"
    scheduler = "arvados"
    daemon = "arvados-dispatch-cloud"
    signature = re.compile(
        r'(?=.*(?:"msg": ?"|" level=\w+ msg=))'
        r'.*(?:ContainerUUID(?:": ?"|=)\w+-dz642-|\b(?:InstanceType|IdleBehavior)(?:":|=)'
        r'|\bInstance(?:":|=).*\bPID(?:":|=)|dispatch-cloud|DispatchCloud)'
    )
    programs = re.compile("arvados|a-d-c")
    _decode = msgspec.json.Decoder(_Line).decode

    @property
    def own_daemon(self) -> str:
        return self.daemon

    def take(self, line: str) -> bool:
        if '"msg":' in line:
            entry = self._decode(line[line.find("{") : line.rfind("}") + 1])
        elif text := _TEXT_LINE.search(line):
            fields = {key: quoted or bare for key, quoted, bare in _FIELD.findall(line, text.start())}
            entry = msgspec.convert(fields, _Line)
        else:
            return self._take_panic(line)
        if entry.msg in _RELEVANT:
            if self.at(entry.time):
                self._follow(entry)
        else:
            self._look_up(entry)
        return True

    def _take_panic(self, line: str) -> bool:
        if not (panic := _PANIC.match(line)) or not (panic[1] or line == self.line):
            return False
        if (not panic[1] or self.at(panic[1])) and (meaning := self.meaning_of(f"panic: {line[panic.end() :]}")):
            self.tell(meaning)
        return True

    def _look_up(self, entry: _Line) -> None:
        text = f"{entry.level}: {entry.msg}: {entry.error}" if entry.error else f"{entry.level}: {entry.msg}"
        if text.encode().translate(None, DIGITS) in self.table().quiet_shapes:
            return
        if (meaning := self.meaning_of(text)) and self.at(entry.time):
            self.tell(meaning._replace(parts={"job": entry.container, "hosts": entry.host} | meaning.parts))

    def _follow(self, entry: _Line) -> None:
        job, message = entry.container, entry.msg
        if message == "crunch-run process started":
            self.started(job, entry.host)
        elif message == "killing crunch-run process":
            self.ended(job, "interrupted")
        elif message == "set idle behavior":
            verb: events.HostVerb = "undrain" if entry.idle_behavior == "run" else "drain"
            self.acknowledged(events.HostCommand(0, verb, "name", entry.host))
        elif message != "dropping container from queue":
            # "Process ended" does not say how the process ended. Only the requeue shows a failure.
            self.ended(job, "failed")
        elif entry.state in _FINAL_STATES:
            self.ended(job, "succeeded" if entry.state == "Complete" else "interrupted")
            self.emit(events.JobSeen(job, _FINAL_STATES[entry.state]))
