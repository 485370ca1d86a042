"""Puts the sidecars' reports on the history's clock, and checks that the harness itself keeps moving."""

import asyncio
from functools import partial

import msgspec

from gridquake.history import events
from gridquake.history.recorder import Recorder
from gridquake.runtimes.docker.channel import Channel, Message
from gridquake.runtimes.protocol import HarnessError

# A pause longer than this, in a loop that only sleeps, is a stall of the machine.
STALL_S = 0.15
_PULSE_S = 0.05
_SOURCES: dict[type, str] = {events.Witnessed: "witness", events.MachineStalled: "control probe"}


class Observer:
    def __init__(self, channels: dict[str, Channel], recorder: Recorder) -> None:
        self._channels = channels
        self._recorder = recorder
        self._offsets: dict[str, float] = {}
        self._reported_until: dict[str, float] = {}
        self._failure: Exception | None = None

    async def run(self, daemons: dict[str, dict[str, str]], tick_s: float) -> None:
        try:
            await asyncio.gather(*(self._begin(host, daemons[host], tick_s) for host in self._channels))
            await self._pulse(tick_s)
        finally:
            for channel in self._channels.values():
                channel.on_report = lambda report: None

    async def _begin(self, host: str, daemons: dict[str, str], tick_s: float) -> None:
        channel = self._channels[host]
        # The sidecar read its clock after we asked, so this offset never puts an event too late.
        asked_at = self._recorder.now()
        self._offsets[host] = asked_at - await channel.ask("clock")
        channel.on_report = partial(self._report, host)
        await channel.ask("watch", daemons=daemons, sample_s=tick_s, stall_s=STALL_S)

    async def _pulse(self, tick_s: float) -> None:
        recorder, vouched_at = self._recorder, 0.0
        while not self._failure:
            due = recorder.now() + _PULSE_S
            await asyncio.sleep(_PULSE_S)
            if recorder.now() - due > STALL_S:
                recorder.record("control probe", events.MachineStalled(), earliest=due)
            for channel in self._channels.values():
                if channel.lost.done():
                    raise HarnessError(channel.lost.result())
            if len(self._reported_until) == len(self._channels) and recorder.now() - vouched_at >= tick_s:
                vouched_at, until = recorder.now(), min(self._reported_until.values())
                recorder.vouch("witness", ("witnesses",), 0, until)
                recorder.vouch("watcher", ("processes", "daemons", "resources"), 0, until)
        raise self._failure

    def _report(self, host: str, report: Message) -> None:
        offset = self._offsets[host]
        try:
            for fields in report["events"]:
                if "attempt" in fields:
                    fields["attempt"] = f"{host}/{fields['attempt']}"
                event = msgspec.convert(fields | {"host": host}, events.AnyEvent)
                self._recorder.record(_SOURCES.get(type(event), "watcher"), event, max(0.0, event.earliest + offset))
        except Exception as error:
            # The event loop would only log it, and the run would go on with a hole in its history.
            self._failure = error
        self._reported_until[host] = max(0.0, report["until"] + offset)
