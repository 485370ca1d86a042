"""Stamps events as they are observed, and hands them on in order."""

from collections.abc import Callable

from gridquake.history.events import Aspect, Event, Watching


class Recorder:
    """An event's `latest` is the moment that it is recorded: it cannot have happened any later.

    That keeps a history in order as it is written, however late a source reports.
    """

    def __init__(self, clock: Callable[[], float], sink: Callable[[Event], None]) -> None:
        self._clock = clock
        self._sink = sink
        self._zero = clock()

    def now(self) -> float:
        """To the microsecond. `round` with a number of places takes five times as long."""
        return round((self._clock() - self._zero) * 1e6) / 1e6

    def record(self, source: str, event: Event, earliest: float | None = None) -> None:
        event.source = source
        event.latest = now = self.now()
        event.earliest = now if earliest is None or earliest >= now else round(earliest * 1e6) / 1e6
        self._sink(event)

    def vouch(self, source: str, sees: tuple[Aspect, ...], since: float, until: float) -> None:
        self.record(source, Watching(sees, since), earliest=until)
