"""When each aspect was watched, and when the test machine stood still."""

from msgspec.structs import replace

from gridquake.history.events import Aspect, MachineStalled, Watching


class Coverage:
    def __init__(self) -> None:
        # For each aspect: the end of each unbroken watch, by its source and start.
        self._spans: dict[Aspect, dict[tuple[str, float], float]] = {}
        self.stall_cause = ""
        self._stalls: list[tuple[float, float]] = []

    def watching(self, event: Watching) -> None:
        for aspect in event.sees:
            self._spans.setdefault(aspect, {})[event.source, event.since] = event.earliest

    def stalled(self, event: MachineStalled) -> None:
        self.stall_cause = event.cause
        # Several probes report the same stall.
        start = event.earliest
        while self._stalls and self._stalls[-1][1] >= start:
            start = min(start, self._stalls.pop()[0])
        self._stalls.append((start, event.latest))

    def aspects(self) -> list[Aspect]:
        return list(self._spans)

    def covers(self, aspect: Aspect, since: float, until: float) -> bool:
        return any(start <= since and until <= end for (_, start), end in self._spans.get(aspect, {}).items())

    def watched_until(self, *aspects: Aspect) -> float:
        """How far the record of all of these reaches."""
        return min(max(self._spans.get(aspect, {}).values(), default=-float("inf")) for aspect in aspects)

    @staticmethod
    def moment(event: Watching, seen_until: float) -> Watching:
        """As evidence: the same word, but only for as far as every record that matters has reached."""
        return replace(event, earliest=seen_until, source="harness")

    def stalled_s(self, since: float, until: float) -> float:
        return sum(max(0.0, min(end, until) - max(start, since)) for start, end in self._stalls)
