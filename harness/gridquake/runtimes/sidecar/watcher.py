"""Reports what the witnesses write, and what happens to the jobs' processes and to the daemons."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import processes
from .tracker import Event, Tracker

_ROUND_S, _CLOSE_ROUND_S = 0.05, 0.01
_MOST_STARVED = 0.9


def clock() -> float:
    """Returns the time on the clock that /proc/uptime uses."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Watcher:
    def __init__(self, send: Callable[[Event], None], members: Callable[[], list[int]]) -> None:
        self._send = send
        self._members = members
        self.tracker = Tracker({})
        self._unfinished_line = b""
        self._round_s = _ROUND_S
        self._waits: dict[str, float] = {}

    def install(self, folder: str, script: str, log_name: str = "witness.log", host_variable: str = "") -> None:
        self._folder = Path(folder)
        self._folder.chmod(0o755)
        (self._folder / "told").mkdir(mode=0o755, exist_ok=True)
        (self._folder / "witness.sh").write_text(script, encoding="utf-8")
        if host_variable:
            (self._folder / "packed").write_text(f"{host_variable}\n", encoding="utf-8")
        log = self._folder / log_name
        log.touch()
        log.chmod(0o666)
        self._log = log.open("rb")

    def start(self, daemons: dict[str, str], sample_s: float, stall_s: float) -> None:
        self.tracker = Tracker(daemons)
        threading.Thread(target=self._watch, args=(sample_s, stall_s), daemon=True).start()

    def watch_closely(self, closely: bool) -> None:
        self._round_s = _CLOSE_ROUND_S if closely else _ROUND_S

    def tell(self, jobs: list[str]) -> None:
        for job in jobs:
            (self._folder / "told" / job).touch()

    def _watch(self, sample_s: float, stall_s: float) -> None:
        previous = sampled_at = sent_at = 0.0
        while True:
            now = clock()
            events = list(self._read_log())
            changes = self.tracker.look(processes.Table(self._members), now)
            events += [*self._read_log(), *changes]
            if previous and now - previous > _ROUND_S + stall_s:
                events.append({"type": "machine-stalled", "earliest": previous + _ROUND_S})
            if now - sampled_at >= sample_s:
                events += [*self._starvation(now, now - sampled_at, stall_s), *self._sample(now)]
                sampled_at = now
            # Send few reports. Each report passes through the engine, and costs more than a look.
            if events or now - sent_at >= sample_s / 4:
                self._send({"events": events, "until": now})
                sent_at = now
            previous = now
            time.sleep(self._round_s)

    def _read_log(self) -> Iterator[Event]:
        *lines, self._unfinished_line = (self._unfinished_line + self._log.read()).split(b"\n")
        return self.tracker.read(lines)

    def _starvation(self, now: float, window_s: float, stall_s: float) -> Iterator[Event]:
        """Reports a stall if a daemon waited for a core.

        A busy machine can starve a daemon but wake this loop on time.
        """
        before, daemons = self._waits, self.tracker.daemons.values()
        self._waits = {
            k: v for it in daemons if it.process for k, v in processes.waits_for_a_core(it.process.pid).items()
        }
        waited_s = max(
            (self._waits[thread] - before[thread] for thread in before.keys() & self._waits.keys()), default=0
        )
        if waited_s > stall_s:
            # Never report the whole window, or a wait that does not count stalls would never end.
            earliest = now - min(waited_s, _MOST_STARVED * window_s)
            yield {
                "type": "machine-stalled",
                "earliest": earliest,
                "cause": "a daemon was waiting for the test machine's cores",
                "is_whole": False,
            }

    def _sample(self, now: float) -> Iterator[Event]:
        for name, daemon in self.tracker.daemons.items():
            if daemon.process and (process := processes.look_at(daemon.process.pid)):
                usage: Event = {
                    "memory_bytes": process.memory_bytes,
                    "threads": process.threads,
                    "cpu_s": process.cpu_s,
                }
                usage["descriptors"] = processes.count_descriptors(process.pid)
                yield {"type": "resources-seen", "earliest": now, "daemon": name, **usage}
