"""One thing that went wrong in a cluster, as its logs show it."""

from zoneinfo import ZoneInfo

from msgspec import Struct

from gridquake.history.troubles import Trouble


class Quote(Struct, frozen=True):
    file: str
    line: int
    # In Unix time.
    at: float
    text: str


class Incident(Struct, kw_only=True):
    kind: Trouble
    # Whole sentences that say what happened.
    what: str
    # What to look at next.
    next: str
    # In Unix time. Both are 0 if the lines have no time.
    since: float
    until: float
    # In how many separate spells the trouble came.
    spell_count: int = 1
    # The time zone to show these times in, if the user named one. The default is the machine's own zone.
    timezone: str = ""
    # The invariant that it breaks, if any. The violations themselves are listed apart.
    invariant: str = ""
    # Whether all those violations are accepted findings.
    is_accepted: bool = False
    # The hosts, the most affected first.
    hosts: list[str] = []
    # The number of jobs, and the first few of them.
    job_count: int = 0
    jobs: list[str] = []
    # The number of lines, and a few of them: the first of each different message, and then the last of each.
    line_count: int = 0
    quotes: list[Quote] = []
    # For the most affected hosts: the first line about each.
    host_quotes: dict[str, Quote] = {}
    # For each host: the periods in which it had this trouble. The key is empty for lines that name no host.
    periods: dict[str, list[tuple[float, float]]] = {}
    # The built-in scenarios that try the same thing in a test cluster.
    scenarios: list[str] = []

    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None
