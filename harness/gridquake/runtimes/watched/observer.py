"""Records the sidecars' reports on the history's clock, and checks that the harness itself does not stall."""

import asyncio
from collections.abc import Iterator
from functools import partial
from math import inf

from gridquake.history.events import MachineStalled
from gridquake.history.recorder import Recorder
from gridquake.runtimes.protocol import Deployment, HarnessError
from gridquake.runtimes.reports import STALL_S, pulse, record_report
from gridquake.runtimes.watched.channel import Channel, Message

_REPORT_DELAY_S, _SILENCE_S = 0.5, 30


class Observer:
    def __init__(self, channels: dict[str, Channel], deployment: Deployment, recorder: Recorder) -> None:
        self._channels = channels
        self._recorder = recorder
        self._offsets: dict[str, float] = {}
        self._reported_until: dict[str, float] = {}
        self._heard_at: dict[str, float] = {}
        self._checked_at = 0.0
        self._failure: Exception | None = None
        self._topology = deployment.topology
        # For each container, daemon and pattern: the hosts that the daemon serves. One daemon may serve a whole pack.
        self._daemons: dict[str, dict[tuple[str, str], list[str]]] = {place: {} for place in channels}
        for host, daemons in deployment.daemons.items():
            for found_by in daemons.items():
                self._daemons[self._topology.hosts[host].place].setdefault(found_by, []).append(host)
        self._served: dict[tuple[str, str], tuple[str, list[str]]] = {}

    async def run(self, tick_s: float) -> None:
        try:
            await asyncio.gather(*(self._begin(host, tick_s) for host in self._channels))
            await self._pulse(tick_s)
        finally:
            for channel in self._channels.values():
                channel.on_report = lambda report: None

    async def _begin(self, host: str, tick_s: float) -> None:
        channel, daemons = self._channels[host], {}
        for (daemon, pattern), served in self._daemons[host].items():
            key = daemon if served == [host] else f"{daemon} of {served[0]}"
            daemons[key], self._served[host, key] = pattern, (daemon, served)
        # The sidecar read its clock after we asked, so this offset never puts an event too late.
        asked_at = self._recorder.now()
        self._offsets[host] = asked_at - await channel.ask("clock")
        self._heard_at[host] = self._recorder.now()
        channel.on_report = partial(self._report, host)
        await channel.ask("watch", daemons=daemons, sample_s=tick_s, stall_s=STALL_S)

    async def _pulse(self, tick_s: float) -> None:
        recorder, vouched_at = self._recorder, -inf
        while not self._failure:
            await pulse(recorder)
            for channel in self._channels.values():
                if channel.lost.done():
                    raise HarnessError(channel.lost.result())
            self._check_that_reports_arrive(tick_s)
            if len(self._reported_until) == len(self._channels) and recorder.now() - vouched_at >= tick_s:
                vouched_at, until = recorder.now(), min(self._reported_until.values())
                recorder.vouch("witness", ("witnesses",), 0, until)
                recorder.vouch("watcher", ("processes", "daemons", "resources"), 0, until)
        raise self._failure

    def _check_that_reports_arrive(self, tick_s: float) -> None:
        """Records a stall while no report arrives. Probes use the same path, so their silence is no daemon's fault."""
        now, every_s = self._recorder.now(), tick_s / 4 + _REPORT_DELAY_S
        if now > (due := max(self._heard_at.values()) + every_s):
            self._recorder.record("control probe", MachineStalled("no host could be heard from"), earliest=due)
        for host, heard_at in self._heard_at.items():
            # One late round may be our own pause, as when a laptop sleeps. The delayed reports then arrive next.
            if min(now, self._checked_at) > heard_at + every_s + _SILENCE_S:
                raise HarnessError(f"nothing has come from {host} for {_SILENCE_S} s; its engine or sidecar hangs")
        self._checked_at = now

    def _report(self, host: str, report: Message) -> None:
        offset, self._heard_at[host] = self._offsets[host], self._recorder.now()
        try:
            record_report(self._recorder, host, self._with_hosts(host, report["events"]), offset)
        except Exception as error:
            # Keep the error. The event loop would only log it, and the run would continue with a gap in its history.
            self._failure = error
        self._reported_until[host] = max(0.0, report["until"] + offset)

    def _with_hosts(self, place: str, reported: list[Message]) -> Iterator[Message]:
        """Yields each reported event with the host that the event is about."""
        for fields in reported:
            if "daemon" in fields:
                daemon, hosts = self._served[place, fields["daemon"]]
                for host in hosts[:1] if fields["type"] == "resources-seen" else hosts:
                    yield fields | {"daemon": daemon, "host": host}
            elif (
                "job" in fields and place not in self._topology.hosts and fields.get("host") not in self._topology.hosts
            ):
                raise HarnessError(f"job {fields['job']} ran in {place}, and `host_variable` did not name its host")
            else:
                yield fields
