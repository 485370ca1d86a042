"""Counts the exits of daemons while their cluster starts, before the watcher begins."""

import threading
import time
from collections import Counter
from collections.abc import Callable

from . import processes
from .tracker import Tracker
from .watcher import clock

# A daemon with a bad config may live for only a few milliseconds.
_ROUND_S = 0.003
# The counting stops when the harness has not asked for the counts for this long.
_UNASKED_S = 3


class Starts:
    def __init__(self, members: Callable[[], list[int]]) -> None:
        self._members = members
        self._tracker = Tracker({})
        self._exits: Counter[str] = Counter()
        self._asked_at = 0.0
        self._counter: threading.Thread | None = None

    def count(self, daemons: dict[str, str]) -> dict[str, tuple[int, bool]]:
        """Returns, for each daemon, how often the daemon has exited and whether it is running."""
        self._asked_at = clock()
        if not (self._counter and self._counter.is_alive()):
            self._tracker = Tracker(daemons)
            self._look()
            self._counter = threading.Thread(target=self._go_on_looking, daemon=True)
            self._counter.start()
        return {name: (self._exits[name], bool(it.process)) for name, it in self._tracker.daemons.items()}

    def _go_on_looking(self) -> None:
        while clock() < self._asked_at + _UNASKED_S:
            time.sleep(_ROUND_S)
            self._look()

    def _look(self) -> None:
        changes = self._tracker.look(processes.Table(self._members), clock())
        self._exits.update(change["daemon"] for change in changes if change["type"] == "daemon-exited")
