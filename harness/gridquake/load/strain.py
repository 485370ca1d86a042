"""Measures how hard the load generator works, so that the scheduler is not blamed for the generator's limits."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

from gridquake.history.events import GeneratorSeen


class Strain:
    def __init__(self) -> None:
        self._used_s: dict[int, float] = {}
        self._read_at = time.monotonic()
        psutil.cpu_percent()

    def read(self, pids: Iterable[int], users: int, held_at: int) -> GeneratorSeen:
        """Returns the usage since the last reading.

        This process is the gateway, so it counts as part of the generator.
        """
        before, self._used_s = self._used_s, {}
        for pid in (os.getpid(), *pids):
            with suppress(psutil.Error):
                self._used_s[pid] = sum(psutil.Process(pid).cpu_times()[:2])
        length_s, self._read_at = time.monotonic() - self._read_at, time.monotonic()
        cores = [(used_s - before.get(pid, used_s)) / length_s for pid, used_s in self._used_s.items()]
        shares = max(cores), sum(cores) / (os.cpu_count() or 1), psutil.cpu_percent() / 100
        busiest, own_share, machine_share = (round(share, 3) for share in shares)
        return GeneratorSeen(users, busiest, own_share, machine_share, held_at)
