"""Real bugs' mechanisms, each as a replacement for one policy of the clean scheduler."""

from dataclasses import dataclass

from ..master.policies import Policies
from . import claims, dependencies, dispatch, drain, durability, lost_hosts, retries, suspend


@dataclass(frozen=True)
class Defect:
    description: str
    policies: Policies
    scenario: str
    invariants: tuple[str, ...]
    # Whether any one of the invariants is enough to call it caught.
    any_suffices: bool = False
    # Whether it spends real memory or processor time, which virtual time does not count.
    has_real_cost: bool = False


DEFECTS = {
    "requeue-without-backoff": Defect(
        "A job whose runner dies is requeued at once, however often it has failed.",
        Policies(retry_delay=retries.requeue_at_once),
        "retry-loop",
        ("no-retry-loop",),
    ),
    "keep-idle-claim": Defect(
        "A claim that waits for its user's next job is kept until its work life ends.",
        Policies(idle_time=claims.wait_out_the_work_life),
        "stale-claim",
        ("no-stale-claim",),
    ),
    "crash-on-suspend": Defect(
        "Suspending a local job reaches a branch that knows no such action, and the master exits.",
        Policies(control_job=suspend.fail_on_unknown_action),
        "suspend-local-job",
        ("no-daemon-crash",),
    ),
    "ack-without-suspend": Defect(
        "Suspending a local job is ignored: acknowledged by job, refused by cluster or user.",
        Policies(control_job=suspend.ignore_unknown_action),
        "suspend-local-job",
        ("honest-ack", "selectors-agree"),
    ),
    "drain-ignores-address": Defect(
        "A drain or shutdown by address is applied to a fresh record, not to the registered host.",
        Policies(find_host=drain.make_up_a_record_for_an_address),
        "drain-by-address",
        ("drain-by-address",),
    ),
    "blocking-dispatch": Defect(
        "The listener waits for each dispatch to be delivered before it takes another request.",
        Policies(dispatch=dispatch.wait_for_delivery),
        "unreachable-hosts",
        ("no-hung-listener",),
    ),
    "dependency-blowup": Defect(
        "Each job that ends leaves a new copy of every list of dependencies that held it.",
        Policies(dependencies=dependencies.VersionedDependencies),
        "huge-dependency-list",
        ("bounded-resources", "no-hung-listener"),
        any_suffices=True,
        has_real_cost=True,
    ),
    "exponential-cycle-check": Defect(
        "The check for a circular dependency follows every path, and forgets where it has been.",
        Policies(leads_to=dependencies.follow_every_path),
        "dependency-ladder",
        ("no-hung-listener",),
        has_real_cost=True,
    ),
    "rerun-without-fencing": Defect(
        "A silent host's jobs are rerun before its lease has ended.",
        Policies(host_timeout=lost_hosts.give_up_after_missed_heartbeats),
        "lost-host",
        ("no-double-run",),
    ),
    "lost-means-done": Defect(
        "A job whose host has gone silent is recorded as having succeeded.",
        Policies(outcome_of_silence=lost_hosts.take_silence_for_success),
        "lost-host",
        ("view-matches-hosts",),
    ),
    "first-dependency-suffices": Defect(
        "A job that waits for several is freed by the first of them to succeed.",
        Policies(dependencies=dependencies.FirstPastThePost),
        "dependency-fan-in",
        ("dependencies-respected",),
    ),
    "ack-before-commit": Defect(
        "State is saved every five seconds, not before each acknowledgement.",
        Policies(committer=durability.commit_on_a_timer),
        "kill-master-after-submit",
        ("no-lost-job",),
    ),
    "uncounted-launch-failure": Defect(
        "A failure to launch counts against neither the job nor the host.",
        Policies(counts_as_failure=retries.overlook_failed_launches),
        "broken-host",
        ("no-retry-loop",),
    ),
}
