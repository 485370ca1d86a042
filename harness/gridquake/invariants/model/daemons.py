"""Which daemons are up, and when each daemon was down."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from math import inf

from gridquake.history import events
from gridquake.invariants.model.services import Services

# A log may tell of a crash loop that went on for months.
_MOST_REMEMBERED = 1000


@dataclass(slots=True, eq=False)
class Absence:
    """The time from an exit of a daemon until its next start. Either end may be missing from the history."""

    daemon: str
    exit: events.DaemonExited | None
    start: events.DaemonStarted | None = None

    @property
    def since(self) -> float:
        return self.exit.earliest if self.exit else -inf

    @property
    def until(self) -> float:
        return self.start.latest if self.start else inf


class Daemons:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.up: dict[tuple[str, str], events.DaemonStarted] = {}
        self._up_on: dict[str, set[str]] = defaultdict(set)
        # For each host and daemon that has had any, oldest first.
        self._absences: dict[str, dict[str, deque[Absence]]] = {}

    def hosts_with_absences(self) -> Iterable[str]:
        return self._absences

    def absences(self, host: str, lasting_until: float) -> Iterator[Absence]:
        """Yields the absences on the host that had not ended before that time. Each daemon's newest comes first."""
        for its in self._absences.get(host, {}).values():
            yield from takewhile(lambda absence: absence.until >= lasting_until, reversed(its))

    def was_a_vital_one_away(self, since: float, until: float) -> bool:
        vital = filter(self._services.is_vital, self._absences)
        return any(absence.since <= until for host in vital for absence in self.absences(host, since))

    def last_absence(self, host: str, daemon: str) -> Absence | None:
        its = self._absences.get(host, {}).get(daemon)
        return its[-1] if its else None

    def is_up(self, host: str) -> bool:
        """Tells whether any daemon runs on the host."""
        return bool(self._up_on.get(host))

    def started(self, event: events.DaemonStarted) -> None:
        self.up[event.host, event.daemon] = event
        self._up_on[event.host].add(event.daemon)
        last = self.last_absence(event.host, event.daemon)
        if last and not last.start:
            last.start = event
        # The daemons that were up when the history began were never away.
        elif event.earliest > 0:
            self._add(event.host, Absence(event.daemon, None, event))

    def exited(self, event: events.DaemonExited) -> None:
        self.up.pop((event.host, event.daemon), None)
        self._up_on[event.host].discard(event.daemon)
        self._add(event.host, Absence(event.daemon, event))
        self._services.note_trouble((event.host,), event.earliest)

    def _add(self, host: str, absence: Absence) -> None:
        self._absences.setdefault(host, {}).setdefault(absence.daemon, deque(maxlen=_MOST_REMEMBERED)).append(absence)
