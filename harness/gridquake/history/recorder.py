"""Gives each observed event its times, and passes the events on in order."""

from collections.abc import Callable

from gridquake.history.events import Aspect, Event, Watching


class Recorder:
    """Records events. An event's `latest` is the moment of recording, because the event cannot be later than that.

    The history is therefore in order as it is written, even if a source reports late.
    """

    def __init__(self, clock: Callable[[], float], sink: Callable[[Event], None]) -> None:
        self._clock = clock
        self._sink = sink
        self._zero = clock()

    def now(self) -> float:
        """Returns the time, rounded to microseconds. `round(time, 6)` would take five times as long."""
        return round((self._clock() - self._zero) * 1e6) / 1e6

    def record(self, source: str, event: Event, earliest: float | None = None) -> None:
        event.source = source
        event.latest = now = self.now()
        event.earliest = now if earliest is None or earliest >= now else round(earliest * 1e6) / 1e6
        self._sink(event)

    def vouch(self, source: str, sees: tuple[Aspect, ...], since: float, until: float) -> None:
        self.record(source, Watching(sees, since), earliest=until)
