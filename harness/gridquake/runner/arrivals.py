"""For a wait with a deadline of its own: when each of its subjects came to a wanted state."""

from collections.abc import Callable, Iterable

from gridquake.history import events
from gridquake.invariants.dispatch import Topic

# The events that can change what a step watches.
TOPICS: tuple[Topic, ...] = (events.JobSeen, events.JobUnlisted, "start", "exit", events.ProcessSeen)
TOPICS += (events.DaemonStarted, events.DaemonExited)


class Arrivals:
    """A state counts once it has been seen, even if it has been left since."""

    def __init__(self, names: Iterable[str], is_there: Callable[[str], bool], *, waits_for_an_end: bool) -> None:
        self._is_there = is_there
        self._waits_for_an_end = waits_for_an_end
        self._was_away = {name: not is_there(name) for name in names}
        self._exited_at: dict[str, float] = {}
        # For each name, the bounds on when it came.
        self.came: dict[str, tuple[float, float]] = {}

    def take(self, event: events.Event) -> None:
        name = getattr(event, "job", None) or getattr(event, "host", "")
        if name not in self._was_away or name in self.came:
            return
        # A job cannot have ended before its process, however long the scheduler was silent.
        if self._waits_for_an_end and isinstance(event, events.Witnessed) and event.did == "exit":
            self._exited_at[name] = event.earliest
        if not self._is_there(name):
            self._was_away[name] = True
        elif self._was_away[name]:
            self.came[name] = max(event.earliest, self._exited_at.get(name, 0)), event.latest
