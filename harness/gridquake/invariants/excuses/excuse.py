"""What an excuse is."""

from collections.abc import Iterable
from typing import NamedTuple

from gridquake.history.events import Event
from gridquake.invariants.world import World


class Excuse(NamedTuple):
    # A sentence for reports, such as `black-hole struck agent-1`.
    reason: str
    since: float
    until: float
    evidence: Event | None = None
    # An outage that was too short excuses nothing. This is the time that it lacked.
    lacks_s: float = 0.0


Excuses = Iterable[Excuse]


def aftermath_s(world: World) -> float:
    """Returns how long a scheduler may take to end a job for a cause: it must notice the cause, and then act."""
    limit = world.limits
    # A scheduler that promises no time for one of these must still not be excused for ever.
    times = (limit[name] for name in ("recovery_time", "host_timeout"))
    noticing_s = max((time for time in times if time < float("inf")), default=0)
    return noticing_s + sum(limit[name] for name in ("notice_time", "start_time", "effect_time"))
