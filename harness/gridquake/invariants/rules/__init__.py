"""One rule for each promise. A rule reports breaches. It never looks at a fault, and never decides what is excused."""

from gridquake.invariants.base import Invariant
from gridquake.invariants.rules.bounded_resources import BoundedResources
from gridquake.invariants.rules.dependencies_respected import DependenciesRespected
from gridquake.invariants.rules.drain_by_address import DrainByAddress
from gridquake.invariants.rules.honest_ack import HonestAck
from gridquake.invariants.rules.no_daemon_crash import NoDaemonCrash
from gridquake.invariants.rules.no_double_run import NoDoubleRun
from gridquake.invariants.rules.no_hung_listener import NoHungListener
from gridquake.invariants.rules.no_lost_job import NoLostJob
from gridquake.invariants.rules.no_needless_kill import NoNeedlessKill
from gridquake.invariants.rules.no_oversubscription import NoOversubscription
from gridquake.invariants.rules.no_retry_loop import NoRetryLoop
from gridquake.invariants.rules.no_stale_claim import NoStaleClaim
from gridquake.invariants.rules.queue_makes_progress import QueueMakesProgress
from gridquake.invariants.rules.selectors_agree import SelectorsAgree
from gridquake.invariants.rules.view_matches_hosts import ViewMatchesHosts

# A project's own invariants are added to these.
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
