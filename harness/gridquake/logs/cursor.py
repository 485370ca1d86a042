"""Tracks a reader's place in a log and the time there, and gives each event that place and time."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from gridquake.history import events
from gridquake.logs.clock import HOUR_S, Clock
from gridquake.logs.options import Options

# A file, a line's number, and its text.
Place = tuple[str, int, str]

# Threads write slightly out of order. A longer step back in time is not a part of that.
DISORDER_S = 60


def clocks_went_back(clock: Clock, step_s: float) -> bool:
    """Tells whether the end of daylight saving time can explain this step back."""
    return clock.may_have_changed and DISORDER_S < step_s <= HOUR_S


class Cursor:
    def __init__(self, name: str, options: Options) -> None:
        self.events: list[events.Event] = []
        self.file, self.number, self.line = "", 0, ""
        self.earliest = self.latest = 0.0
        # How far the time has gone back from the newest time, at most. Whoever watches the order resets this.
        self.went_back_s = 0.0
        self._name = self._source = name
        self._zone, self._since, self._until = options.zone, options.since, options.until
        self._clock = Clock(options.zone, 0)
        self._pieces = 1
        # Lines outside the requested period give no events. They are still read for context, such as the daemon's name.
        self._is_muted = False
        self._begin()

    def _begin(self) -> None:
        """Resets all the state that comes from earlier lines."""
        self.sees: set[events.Aspect] = set()
        self.began_at, self._went_back_from = inf, -inf
        self._shift_s = 0.0
        # The stamp that gave the current time. Lines that follow each other often have the same stamp.
        self._stamp: str | None = None

    def open(self, file: str, written_by: float) -> None:
        self.file, self._clock = file, Clock(self._zone, written_by)

    @property
    def place(self) -> Place:
        return self.file, self.number, self.line

    @contextmanager
    def back_at(self, place: Place) -> Iterator[None]:
        """Returns to an earlier line for a moment, to emit an event that became known only after that line."""
        here, (self.file, self.number, self.line) = self.place, place
        try:
            yield
        finally:
            self.file, self.number, self.line = here

    def at(self, stamp: str) -> bool:
        """Moves to a line's time, and returns whether that time is within the requested period."""
        if stamp == self._stamp:
            return not self._is_muted
        clock = self._clock
        stated = clock.read(stamp)
        if stated > self._until and not self._is_muted and self.earliest:
            # The log has reached the end of the period.
            self.earliest = self.latest = self._until + self._shift_s
            self.finish()
            self._is_muted = True
        now = stated + self._shift_s
        if not 0.0 <= now - self.earliest <= HOUR_S:
            if self.began_at < inf:
                self._jump(now - self.earliest)
            now = stated + self._shift_s
            self.began_at = min(self.began_at, now)
        self._stamp = stamp
        self.earliest = now
        self.latest = now + clock.step_s
        self._is_muted = not self._since <= stated <= self._until
        return not self._is_muted

    def during(self, earliest: float, latest: float) -> bool:
        """Like `at`, but for a record that gives its own times. Such records need not be in order."""
        self.earliest, self.latest, self._is_muted, self._stamp = earliest, latest, False, None
        return self._since <= latest and earliest <= self._until

    def time_of(self, stamp: str) -> float:
        return self._clock.read(stamp)

    def _jump(self, step_s: float) -> None:
        if step_s > 0:
            if self._clock.may_have_changed:
                self.latest = self.earliest + HOUR_S
                self.emit(events.MachineStalled("the clocks may have gone forward (a time zone would tell)"))
        elif clocks_went_back(self._clock, -step_s):
            self._shift_s += HOUR_S
        else:
            self._went_back_from = max(self._went_back_from, self.earliest)
            self.went_back_s = max(self.went_back_s, self._went_back_from - self.earliest - step_s)
            if step_s < -DISORDER_S:
                self.start_over()

    def start_over(self) -> None:
        """Starts a new part of the log, because the next lines do not continue the earlier lines."""
        self.finish()
        self._pieces += 1
        self._source = f"{self._name}, part {self._pieces}"
        self._begin()
        self.earliest = 0.0

    def finish(self) -> None:
        if self.sees:
            # A real cluster has no injected faults, and a daemon logs the commands that it receives.
            self.emit(events.Watching((*sorted(self.sees), "commands", "faults"), min(self.began_at, self.earliest)))

    def emit(self, event: events.Event) -> None:
        if self._is_muted:
            return
        event.source = self._source
        event.earliest = self.earliest
        event.latest = self.latest
        event.file = self.file
        event.line = self.number
        event.quote = self.line
        self.events.append(event)

    def drain(self) -> Iterator[events.Event]:
        taken, self.events = self.events, []
        return iter(taken)
