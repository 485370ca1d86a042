"""Puts the sidecars' reports on the history's clock, and checks that the harness itself keeps moving."""

import asyncio
from functools import partial

from gridquake.history.recorder import Recorder
from gridquake.runtimes.docker.channel import Channel, Message
from gridquake.runtimes.protocol import HarnessError
from gridquake.runtimes.reports import STALL_S, pulse, record_report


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
            await pulse(recorder)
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
            record_report(self._recorder, host, report["events"], offset)
        except Exception as error:
            # The event loop would only log it, and the run would go on with a hole in its history.
            self._failure = error
        self._reported_until[host] = max(0.0, report["until"] + offset)
