"""One module a promise. Each is a fold over a history, and knows nothing else.

All that a project's own invariant needs is imported from here.
"""

import os
from pathlib import Path

from gridquake.history import events
from gridquake.invariants.base import Invariant, Subscriptions
from gridquake.invariants.bounded_resources import BoundedResources
from gridquake.invariants.dependencies_respected import DependenciesRespected
from gridquake.invariants.drain_by_address import DrainByAddress
from gridquake.invariants.honest_ack import HonestAck
from gridquake.invariants.no_daemon_crash import NoDaemonCrash
from gridquake.invariants.no_double_run import NoDoubleRun
from gridquake.invariants.no_hung_listener import NoHungListener
from gridquake.invariants.no_lost_job import NoLostJob
from gridquake.invariants.no_needless_kill import NoNeedlessKill
from gridquake.invariants.no_oversubscription import NoOversubscription
from gridquake.invariants.no_retry_loop import NoRetryLoop
from gridquake.invariants.no_stale_claim import NoStaleClaim
from gridquake.invariants.queue_makes_progress import QueueMakesProgress
from gridquake.invariants.selectors_agree import SelectorsAgree
from gridquake.invariants.view_matches_hosts import ViewMatchesHosts
from gridquake.invariants.world import World

__all__ = ["INVARIANTS", "Invariant", "Subscriptions", "World", "events"]

# The files of a project's own invariants, one a line. By this a worker process learns of them.
FILES_VARIABLE = "GRIDQUAKE_INVARIANT_FILES"

INVARIANTS: dict[str, type[Invariant]] = {
    invariant.name: invariant
    for invariant in (
        NoRetryLoop,
        NoStaleClaim,
        NoDaemonCrash,
        NoHungListener,
        HonestAck,
        SelectorsAgree,
        DrainByAddress,
        NoDoubleRun,
        NoLostJob,
        ViewMatchesHosts,
        QueueMakesProgress,
        DependenciesRespected,
        NoOversubscription,
        NoNeedlessKill,
        BoundedResources,
    )
}

if inherited := os.environ.get(FILES_VARIABLE):
    from gridquake.invariants.own import load

    load(map(Path, inherited.split("\n")))
