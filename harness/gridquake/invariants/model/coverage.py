"""When each aspect was watched, and when the test machine stood still."""

from itertools import takewhile
from math import inf

from msgspec.structs import replace

from gridquake.history.events import Aspect, MachineStalled, Watching

# After a stall of the whole machine, everything that was held up competes for the cores. That lasts about as long as
# the stall did, up to this time. Without it, the slivers between many stalls would add up to a missed deadline.
_LONGEST_CATCHING_UP_S = 2.0


class _Periods(list[tuple[float, float]]):
    """Periods that do not overlap, in the order of time."""

    def add(self, start: float, end: float) -> None:
        # Several probes report the same stall.
        while self and self[-1][1] >= start:
            earlier = self.pop()
            start, end = min(start, earlier[0]), max(end, earlier[1])
        self.append((start, end))

    def seconds_in(self, since: float, until: float) -> float:
        recent = takewhile(lambda period: period[1] > since, reversed(self))
        return sum(max(0.0, min(end, until) - max(start, since)) for start, end in recent)


class Coverage:
    def __init__(self) -> None:
        # The end of each unbroken watch, by what it sees, its source and its start.
        self._watches: dict[tuple[tuple[Aspect, ...], str, float], float] = {}
        # For each aspect that has been watched at all: how far its record reaches.
        self.reach: dict[Aspect, float] = {}
        self.stall_cause = ""
        self._stalls, self._losses = _Periods(), _Periods()

    def watching(self, event: Watching) -> None:
        self._watches[event.sees, event.source, event.since] = until = event.earliest
        reach = self.reach
        for aspect in event.sees:
            if aspect not in reach or until > reach[aspect]:
                reach[aspect] = until

    def stalled(self, event: MachineStalled) -> None:
        self.stall_cause = event.cause
        self._stalls.add(event.earliest, event.latest)
        catching_up_s = min(event.latest - event.earliest, _LONGEST_CATCHING_UP_S) if event.is_whole else 0
        self._losses.add(event.earliest, event.latest + catching_up_s)

    def aspects(self) -> list[Aspect]:
        return list(self.reach)

    def covers(self, aspect: Aspect, since: float, until: float) -> bool:
        return self.watched_since(aspect, until) <= since

    def watched_since(self, aspect: Aspect, until: float) -> float:
        """Returns the start of the longest unbroken watch that reaches that time. It is infinite if none does."""
        watches = self._watches.items()
        return min((start for (sees, _, start), end in watches if aspect in sees and until <= end), default=inf)

    def watched_until(self, *aspects: Aspect) -> float:
        """Returns how far the records of all these aspects reach."""
        least = inf
        for aspect in aspects:
            if aspect not in self.reach:
                return -inf
            if self.reach[aspect] < least:
                least = self.reach[aspect]
        return least

    @staticmethod
    def moment(event: Watching, seen_until: float) -> Watching:
        """Returns evidence that nothing had changed, up to the time that every record which matters has reached."""
        return replace(event, earliest=seen_until, source="harness")

    def stalled_s(self, since: float, until: float) -> float:
        return self._stalls.seconds_in(since, until)

    def lost_s(self, since: float, until: float) -> float:
        """Returns how much of the period must not count against the scheduler: the stalls, and catching up on them."""
        return self._losses.seconds_in(since, until)
