"""The defects. Each defect imitates a real bug by replacing one policy or part of the correct scheduler."""

from dataclasses import dataclass

from ..build import Build
from ..master.policies import Policies
from . import (
    claims,
    commands,
    dependencies,
    dispatch,
    drain,
    durability,
    endings,
    lost_hosts,
    restarts,
    retries,
    suspend,
)


@dataclass(frozen=True)
class Defect:
    description: str
    build: Build
    scenario: str
    invariants: tuple[str, ...]
    # The public report of the bug, if any. This is a GitHub issue or a short reference.
    report: str = ""
    # The other invariants that the defect may break as a side effect.
    may_also: tuple[str, ...] = ()
    # Whether the defect counts as caught when only one of `invariants` is violated.
    any_suffices: bool = False
    # Whether the defect uses up real memory, descriptors or processor time. Virtual time does not measure these.
    has_real_cost: bool = False


DEFECTS = {
    "requeue-without-backoff": Defect(
        "A job whose runner dies is requeued at once, however often it has failed.",
        Build(Policies(retry_delay=retries.requeue_at_once)),
        "retry-loop",
        ("no-retry-loop",),
        "Arvados bug 22617",
    ),
    "keep-idle-claim": Defect(
        "A claim that waits for its user's next job is kept until its work life ends.",
        Build(Policies(idle_time=claims.wait_out_the_work_life)),
        "stale-claim",
        ("no-stale-claim",),
        "condor-users: fetchwork vs. claim_worklife",
    ),
    "crash-on-suspend": Defect(
        "Suspending a local job reaches a branch that knows no such action, and the master exits.",
        Build(Policies(control_job=suspend.fail_on_unknown_action)),
        "suspend-local-job",
        ("no-daemon-crash",),
        "Red Hat bug 862550",
    ),
    "ack-without-suspend": Defect(
        "Suspending a local job is ignored: acknowledged by job, refused by cluster or user.",
        Build(Policies(control_job=suspend.ignore_unknown_action)),
        "suspend-local-job",
        ("honest-ack", "selectors-agree"),
        "Red Hat bug 862550",
    ),
    "drain-ignores-address": Defect(
        "A drain or shutdown by address is applied to a fresh record, not to the registered host.",
        Build(Policies(find_host=drain.make_up_a_record_for_an_address)),
        "drain-by-address",
        ("drain-by-address",),
        "condor-users: condor_off using -name vs -addr",
    ),
    "blocking-dispatch": Defect(
        "The listener waits for each dispatch to be delivered before it takes another request.",
        Build(Policies(dispatch=dispatch.wait_for_delivery)),
        "unreachable-hosts",
        ("no-hung-listener",),
        "Grid Engine issue 2842",
    ),
    "dependency-blowup": Defect(
        "When a job ends, the master keeps a new copy of every dependency list that named the job.",
        Build(Policies(dependencies=dependencies.VersionedDependencies)),
        "huge-dependency-list",
        ("bounded-resources", "no-hung-listener"),
        "Grid Engine issue 2842",
        any_suffices=True,
        has_real_cost=True,
    ),
    "exponential-cycle-check": Defect(
        "The check for a circular dependency follows every path, and visits the same jobs again.",
        Build(Policies(leads_to=dependencies.follow_every_path)),
        "dependency-ladder",
        ("no-hung-listener",),
        may_also=("no-needless-kill",),
        has_real_cost=True,
    ),
    "rerun-without-fencing": Defect(
        "A silent host's jobs are rerun before its lease has ended.",
        Build(Policies(host_timeout=lost_hosts.give_up_after_missed_heartbeats)),
        "lost-host",
        ("no-double-run",),
        "DataBiosphere/toil#1553",
    ),
    "lost-means-done": Defect(
        "A job whose host has gone silent is recorded as having succeeded.",
        Build(Policies(outcome_of_silence=lost_hosts.take_silence_for_success)),
        "lost-host",
        ("view-matches-hosts",),
    ),
    "first-dependency-suffices": Defect(
        "A job that waits for several jobs is freed when the first of those jobs succeeds.",
        Build(Policies(dependencies=dependencies.FreedByFirstSuccess)),
        "dependency-fan-in",
        ("dependencies-respected",),
    ),
    "ack-before-commit": Defect(
        "State is saved every five seconds, not before each acknowledgement.",
        Build(Policies(committer=durability.commit_on_a_timer)),
        "kill-master-after-submit",
        ("no-lost-job",),
        may_also=("no-needless-kill",),
    ),
    "uncounted-launch-failure": Defect(
        "A failure to launch counts against neither the job nor the host.",
        Build(Policies(counts_as_failure=retries.overlook_failed_launches)),
        "broken-host",
        ("no-retry-loop",),
        "ROCm/spur#520",
    ),
    "release-for-ever": Defect(
        "A job that has used up its retries is released for a fresh round, again and again.",
        Build(queue=retries.ReleasesAtTheCap),
        "retry-loop",
        ("no-retry-loop",),
        "usegalaxy-eu/infrastructure-playbook#533",
    ),
    "requeued-never-runnable": Defect(
        "A job whose back-off has ended is never put back among the ready jobs.",
        Build(queue=retries.ForgetsBackedOffJobs),
        "power-off-agent",
        ("queue-makes-progress",),
        "aws/aws-parallelcluster#6641",
    ),
    "dead-hosts-job-runs-on": Defect(
        "A lost host's claims are dropped, and their jobs are left as running.",
        Build(pool=lost_hosts.DropsOnlyTheClaims),
        "power-off-agent",
        ("view-matches-hosts",),
        "nextflow-io/nextflow#5276",
    ),
    "wall-clock-timeouts": Defect(
        "Host time-outs use the wall clock, so a clock step makes the master give up on every host.",
        Build(master=lost_hosts.TimesByTheWallClock),
        "stepped-clock",
        ("no-needless-kill",),
        "hashicorp/nomad#27675",
    ),
    "only-the-agent-fences": Defect(
        "Only the agent kills its jobs when its lease ends, so the jobs of a stopped agent keep running.",
        Build(supervisor=lost_hosts.LeavesFencingToTheAgent),
        "frozen-daemon",
        ("no-double-run",),
    ),
    "finished-jobs-take-room": Defect(
        "After a restart, the master counts finished jobs against their hosts' slots.",
        Build(placement=restarts.CountsFinishedJobs),
        "restart-master",
        ("queue-makes-progress",),
        "kubernetes-sigs/kueue#1654",
    ),
    "running-jobs-take-no-room": Defect(
        "After a restart, the master counts no running job against its host's slots.",
        Build(placement=restarts.CountsOnlyNewClaims),
        "restart-master",
        ("no-oversubscription",),
    ),
    "restart-kills-jobs": Defect(
        "A restarted master takes each agent's first heartbeat for a reboot, and gives up its jobs.",
        Build(pool=restarts.ForgetsBoots),
        "restart-master",
        ("no-needless-kill",),
        "openpbs/openpbs#590",
    ),
    "agent-forgets-jobs": Defect(
        "A dead agent's jobs are left running, and the next agent knows nothing of them.",
        Build(supervisor=restarts.LeavesJobsBehind),
        "restart-agent",
        ("no-double-run",),
        "ROCm/spur#803",
    ),
    "finished-job-runs-again": Defect(
        "When an agent restarts, the jobs that it had finished are requeued with the rest.",
        Build(pool=restarts.RequeuesAllOfARebootedHost),
        "restart-agent",
        ("no-double-run",),
        "hashicorp/nomad#5883",
    ),
    "dispatch-not-recorded": Defect(
        "A job's start is kept only in memory, so a restarted master starts it again.",
        Build(jobs=durability.SavesNoStarts),
        "kill-master-after-dispatch",
        ("no-double-run",),
        "apache/airflow#58570",
        may_also=("no-needless-kill",),
    ),
    "ids-repeat": Defect(
        "After a restart, job ids continue from the highest id that is still in the queue.",
        Build(jobs=durability.NumbersFromTheQueue),
        "restart-when-idle",
        ("no-lost-job",),
        "openpbs/openpbs#684",
    ),
    "write-errors-ignored": Defect(
        "A commit that fails is logged and forgotten, and its command is acknowledged.",
        Build(store=durability.IgnoresWriteErrors),
        "unwritable-spool",
        ("drain-by-address",),
        "flux-framework/flux-core#6154",
    ),
    "upgrade-drops-progress": Defect(
        "The migration of an older release's state loses the progress of each job.",
        Build(store=durability.MigratesOnlyHosts),
        "rolling-upgrade",
        ("no-double-run",),
    ),
    "unanswered-dispatch-retried": Defect(
        "A dispatch whose reply is lost counts as a failure to launch, and its jobs start again.",
        Build(master=dispatch.RetriesUnansweredDispatches),
        "lost-reply",
        ("no-double-run",),
        "DataBiosphere/toil#5459",
    ),
    "blocking-look-up": Defect(
        "The listener looks up every host's name at each heartbeat, before it takes another request.",
        Build(master=dispatch.LooksUpEachHost),
        "bad-name-service",
        ("no-hung-listener",),
        "GoogleCloudPlatform/cluster-toolkit#4972",
    ),
    "descriptor-leak": Defect(
        "The master opens a file for each job that it starts, and never closes it.",
        Build(placement=dispatch.KeepsAFileForEachJob),
        "many-rounds",
        ("bounded-resources",),
        "openpbs/openpbs#2345",
        has_real_cost=True,
    ),
    "newest-first": Defect(
        "The newest of the ready jobs gets each slot, so a steady stream of jobs starves the oldest job.",
        Build(placement=claims.TakesTheNewest),
        "steady-stream",
        ("queue-makes-progress",),
        "volcano-sh/volcano#748",
    ),
    "slot-freed-before-clean-up": Defect(
        "A slot is given to the next job as soon as its current job is told to end.",
        Build(placement=claims.HandsOnEarly),
        "stubborn-job",
        ("no-oversubscription",),
        "flux-framework/flux-sched#1043",
    ),
    "sigterm-only": Defect(
        "A job that ignores SIGTERM is never sent SIGKILL.",
        Build(agent=endings.NeverSendsSigkill),
        "stubborn-job",
        ("honest-ack",),
    ),
    "children-survive": Defect(
        "The child processes that a job leaves running are not killed when the job ends.",
        Build(agent=endings.LeavesChildren),
        "leftover-child",
        ("view-matches-hosts",),
    ),
    "signal-means-success": Defect(
        "A job that died of a signal has no exit status, and the agent reports status 0.",
        Build(agent=endings.ReadsOnlyTheExitStatus),
        "failing-jobs",
        ("view-matches-hosts",),
    ),
    "end-reported-once": Defect(
        "A job's end is sent in one heartbeat, and is forgotten even if that heartbeat is lost.",
        Build(agent=endings.ReportsOnce),
        "bad-link",
        ("view-matches-hosts",),
    ),
    "cancel-dropped": Defect(
        "A cancel changes a running job's record, and never reaches its host.",
        Build(Policies(control_job=commands.cancel_only_the_record)),
        "healthy",
        ("honest-ack",),
        "broadinstitute/cromwell#3259",
    ),
    "list-cut-short": Defect(
        "A command on a list of jobs is acknowledged, but only the first hundred jobs are read.",
        Build(jobs=commands.ReadsAShortList),
        "huge-array",
        ("honest-ack",),
    ),
    "reconfigure-forgets-drains": Defect(
        "A reconfiguration puts every host back into service.",
        Build(pool=drain.ResetsHostsOnReconfigure),
        "reconfigure-under-load",
        ("drain-by-address",),
    ),
    "remove-busy-host-crash": Defect(
        "A removed host's record is deleted while jobs still point to it.",
        Build(pool=drain.DeletesRemovedHosts),
        "remove-and-add-host",
        ("no-daemon-crash",),
        "son-of-gridengine/sge#9",
    ),
}
