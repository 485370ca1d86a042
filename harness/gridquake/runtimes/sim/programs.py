"""The programs that every virtual host has: `true`, and a simulation of `witness.sh`."""

import asyncio
from collections.abc import Callable, Sequence
from math import inf
from random import Random
from signal import SIGKILL
from typing import Literal

from gridquake.history.events import Event, Witnessed
from gridquake.runtimes.sim.host import Process, Program
from gridquake.scenario.catalogue import witness_command

_WITNESS = witness_command()
_START_UP_S = (0.001, 0.02)
_STATUSES = {"kill-runner": 1, "segfault": 139, "out-of-memory": 137, "leave-child": 0, "flood": 0}


class Programs:
    def __init__(self, random: Random, record: Callable[[str, Event], None]) -> None:
        self._random = random
        self._record = record
        self.told: set[str] = set()
        # The processes that have recorded a start, with their jobs and attempts.
        self.witnesses: dict[Process, tuple[str, str]] = {}

    def which(self, argv: Sequence[str]) -> Program:
        if list(argv[: len(_WITNESS)]) == _WITNESS:
            return self._witness
        if argv[0] == "/bin/true":
            return self._true
        raise FileNotFoundError(f"{argv[0]!r} cannot be run")

    async def _true(self, process: Process) -> int:
        await asyncio.sleep(self._random.uniform(*_START_UP_S))
        return 0

    async def _witness(self, process: Process) -> int:
        job, waits, ending, beat_s = process.argv[len(_WITNESS) :]
        attempt = f"{process.host.name}/{process.pid}"

        def say(did: Literal["start", "beat", "exit", "fork"], exit_code: int | None = None) -> None:
            self._record("witness", Witnessed(job, attempt, process.host.name, did, exit_code))

        await self._true(process)
        self.witnesses[process] = job, attempt
        process.ignores_sigterm = waits == "stubbornly"
        say("fork" if ending == "as-a-child" else "start")
        if waits == "for-ever":
            await asyncio.Event().wait()
        beats = float(waits) if waits.isdecimal() else 0 if waits == "not" else inf
        while (beats := beats - 1) >= 0 and job not in self.told:
            await asyncio.sleep(float(beat_s))
            say("beat")
        if ending == "leave-child":
            Process(process.host, [*_WITNESS, job, "for-ever", "as-a-child", beat_s], self._witness, process)
            await asyncio.sleep(float(beat_s))
        say("exit", status := _STATUSES[ending] if ending in _STATUSES else int(ending))
        if ending == "kill-runner" and process.parent:
            process.parent.signal(SIGKILL)
        return status
