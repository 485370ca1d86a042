"""Code that the real runtimes' observers share. It records a tracker's events and detects stalls."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import msgspec

from gridquake.history import events
from gridquake.history.recorder import Recorder

# A pause longer than this, in a loop that only sleeps, is a stall of the machine.
STALL_S = 0.15
_PULSE_S = 0.05
_SOURCES: dict[type, str] = {events.Witnessed: "witness", events.MachineStalled: "control probe"}


def record_report(recorder: Recorder, host: str, reported: Iterable[dict[str, Any]], offset: float) -> None:
    """Records a host's events. `offset` converts the host's clock, and must never put an event too late."""
    for fields in reported:
        if "attempt" in fields:
            fields["attempt"] = f"{host}/{fields['attempt']}"
        event = msgspec.convert({"host": host} | fields, events.AnyEvent)
        recorder.record(_SOURCES.get(type(event), "watcher"), event, max(0.0, event.earliest + offset))


async def pulse(recorder: Recorder) -> None:
    """Sleeps for a moment, and records a stall if the harness wakes up late."""
    await control_probe(recorder, lambda: asyncio.sleep(_PULSE_S), _PULSE_S, STALL_S)


async def control_probe(
    recorder: Recorder, work: Callable[[], Awaitable[object]], takes_s: float, tolerance_s: float
) -> None:
    due = recorder.now() + takes_s
    await work()
    if recorder.now() - due > tolerance_s:
        recorder.record("control probe", events.MachineStalled(), earliest=due)
