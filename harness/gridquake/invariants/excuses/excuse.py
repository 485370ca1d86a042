"""What an excuse is."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from gridquake.history.events import Event
from gridquake.history.promises import LIMITS
from gridquake.invariants.world import World


class Excuse(NamedTuple):
    # A sentence for reports, such as `black-hole struck agent-1`.
    reason: str
    since: float
    until: float
    evidence: Event | None = None
    # An outage that was too short excuses nothing. This is the time that it lacked.
    lacks_s: float = 0.0
    # The history cannot show whether this is the cause. A breach with no better excuse is reported as not judged.
    is_a_guess: bool = False


Excuses = Iterable[Excuse]


def aftermath_s(world: World) -> float:
    """Returns how long a scheduler may take to end a job for a cause: it must notice the cause, and then act."""

    def time(name: str) -> float:
        """A scheduler that promises no such time gets the default, so that it is not excused for ever."""
        return world.limits[name] if world.limits[name] < inf else LIMITS[name].default or 0

    noticing_s = max(time("recovery_time"), time("host_timeout"))
    return noticing_s + time("notice_time") + time("start_time") + time("effect_time")
