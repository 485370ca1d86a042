"""Keeps the periods in which each host had a trouble. The closest periods are joined, so that memory stays small."""

from collections import defaultdict
from collections.abc import Iterable

Period = tuple[float, float]

# Lines that are further apart than this belong to two periods.
PAUSE_S = 600
_MOST_OF_A_HOST, _FEWEST_OF_A_HOST, _MOST_IN_ALL = 200, 6, 30_000


class Periods:
    def __init__(self) -> None:
        self._of: dict[str, list[Period]] = defaultdict(list)

    def add(self, host: str, since: float, until: float) -> None:
        periods = self._of[host]
        if periods and periods[-1][0] - PAUSE_S <= until and since <= periods[-1][1] + PAUSE_S:
            periods[-1] = min(since, periods[-1][0]), max(until, periods[-1][1])
            return
        periods.append((since, until))
        most = max(_FEWEST_OF_A_HOST, min(_MOST_OF_A_HOST, _MOST_IN_ALL // len(self._of)))
        if len(periods) > most:
            periods[:] = joined(periods)
        while len(periods) > most:
            closest = min(range(len(periods) - 1), key=lambda it: periods[it + 1][0] - periods[it][1])
            periods[closest] = periods[closest][0], periods.pop(closest + 1)[1]

    def go_on(self, host: str, until: float) -> None:
        """Makes the host's latest period last until this time."""
        if periods := self._of.get(host):
            periods[-1] = periods[-1][0], max(until, periods[-1][1])

    def cover(self, host: str, at: float) -> bool:
        return any(since - PAUSE_S <= at <= until + PAUSE_S for since, until in self._of.get(host, ()))

    def by_host(self) -> dict[str, list[Period]]:
        return {host: joined(periods) for host, periods in self._of.items()}


def joined(periods: Iterable[Period]) -> list[Period]:
    """Returns the periods in order, with those that nearly touch as one."""
    result: list[Period] = []
    for since, until in sorted(periods):
        if result and since <= result[-1][1] + PAUSE_S:
            result[-1] = result[-1][0], max(until, result[-1][1])
        else:
            result.append((since, until))
    return result
