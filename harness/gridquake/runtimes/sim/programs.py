"""The programs installed on every virtual host: `true`, and the twin of `witness.sh`."""

from collections.abc import Callable, Sequence
from random import Random
from signal import SIGKILL
from typing import Literal

from gridquake.history.events import Event, Witnessed
from gridquake.runtimes.sim.host import Process, Program
from gridquake.scenario.catalogue import witness_command

_WITNESS = witness_command()
_START_UP_S = (0.001, 0.02)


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
        await process.sleep(self._random.uniform(*_START_UP_S))
        return 0

    async def _witness(self, process: Process) -> int:
        job, waits, ending, beat_s = process.argv[len(_WITNESS) :]
        attempt = f"{process.host.name}/{process.pid}"

        def say(did: Literal["start", "beat", "exit"], exit_code: int | None = None) -> None:
            self._record("witness", Witnessed(job, attempt, process.host.name, did, exit_code))

        await process.sleep(self._random.uniform(*_START_UP_S))
        self.witnesses[process] = job, attempt
        say("start")
        while waits == "until-told" and job not in self.told:
            await process.sleep(float(beat_s))
            say("beat")
        status = 1 if ending == "kill-runner" else int(ending)
        say("exit", status)
        if ending == "kill-runner" and process.parent:
            process.parent.signal(SIGKILL)
        return status
