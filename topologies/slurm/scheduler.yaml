description: Slurm as Debian ships it, on fast timers.
config_prefix: SLURM_SETTING_
# SlurmdTimeout is cut from 300 s to 10 s, and the other timers by about as much.
timers_sped_up: 30
users: [alice, bob, carol]
logs: /var/log/slurm
capabilities: [placement, dependencies, no-rerun, spanning]
spool: /var/spool/slurm
packs:
  command: pack
  size: 100
  process: ^\S*slurmd .*-N {host}$
  host_variable: SLURMD_NODENAME
  master_port: 6817

daemons:
  slurmctld:
    role: master
    process: ^\S*slurmctld( -|$)
    version: scontrol show config | sed -n 's/^SLURM_VERSION *= //p'
    probes:
      query: squeue --noheader --name=gridquake-probe
      # This probe takes the same locks as a submit, and leaves no job behind.
      write: sbatch --test-only ${ACCOUNT:+"--account=$ACCOUNT"} ${PARTITION:+"--partition=$PARTITION"} --wrap=true
  slurmd:
    role: agent
    process: ^\S*slurmd( -|$)
    version: scontrol show node "$HOST_NAME" | sed -n 's/.* Version=\(\S*\).*/\1/p'

commands:
  # No client's output goes straight into a pipe, because the client's failure would then look like an empty answer.
  # sinfo prints a node once for each of its partitions.
  ready: |
    nodes=$(sinfo --all --noheader --Node '--format=%N %t %E') || exit
    printf '%s\n' "$nodes" | sort -u | awk -v agents="$AGENTS" '
      $2 == "idle" { idle++; next }
      NF { reason = $0; sub(/^[^ ]* [^ ]* /, "", reason); rest = rest "; " $1 " is " $2 (reason == "none" ? "" : " (" reason ")") }
      END { printf "%d of %d nodes are idle%s", idle, agents, rest; exit idle != agents }'
  setting: |
    config=$(scontrol show config) && printf '%s\n' "$config" | sed -n "s/^$SETTING *= \([^ ]*\).*/\1/Ip"
  slots: |
    unset SINFO_PARTITION
    cpus=$(sinfo --all --noheader --Node "--nodes=$HOST_NAME" --format=%c) && echo "$cpus" | head -n 1
  closed: unset SINFO_PARTITION; sinfo --all --noheader --Node --states=drain --format=%N
  submit: |
    cd "${RUN_FOLDER:-/tmp}" || exit
    [ "$RERUN" = true ] && requeue=--requeue || requeue=--no-requeue
    [ "$SPANS" -eq 1 ] || set -- srun "--ntasks=$SPANS" --kill-on-bad-exit "$@"
    # Each line of OPTIONS is one argument, and is not a pattern for files. The shell of --wrap fills in an array's
    # index.
    set -f
    command=$* IFS='
    '
    unset SBATCH_WAIT SBATCH_ARRAY_INX
    # A single job is not submitted as an array, because users would not do that.
    id=$(sbatch --parsable "--job-name=${TAG:-gridquake}" --output=/dev/null "$requeue" "--nodes=$SPANS" \
      $([ "$COUNT" -eq 1 ] || echo "--array=0-$((COUNT - 1))") \
      ${HOST_NAME:+"--nodelist=$HOST_NAME"} ${AFTER:+"--dependency=afterok:$(echo "$AFTER" | tr ' ' :)"} \
      ${ACCOUNT:+"--account=$ACCOUNT"} ${PARTITION:+"--partition=$PARTITION"} ${WALL_MINUTES:+"--time=$WALL_MINUTES"} \
      $OPTIONS "--wrap=exec $command") && echo "job ${id%%;*}"
  # A login's defaults or a hidden partition could leave a job out of the list, and the job would then seem lost.
  status: |
    unset SQUEUE_ACCOUNT SQUEUE_LICENSES SQUEUE_PARTITION SQUEUE_QOS SQUEUE_USERS
    squeue --all --noheader --array --states=all "--name=${TAG:-gridquake}" \
      '--Format=JobArrayID:0|,State:0|,Reason:0|,NodeList:0|,RestartCnt:0'
  # squeue forgets a preemption when it requeues the job, but the controller's record of ended jobs keeps it.
  preemptions:
    on: master
    run: |
      record=/var/log/slurm/jobcomp.log
      [ -r $record ] || exec squeue --all --noheader --array --states=PREEMPTED "--name=${TAG:-gridquake}" --Format=JobArrayID:0
      awk '/ JobState=PREEMPTED / {
        delete field
        for (n = 1; n <= NF; n++) { split($n, pair, "="); field[pair[1]] = pair[2] }
        print ("ArrayJobId" in field ? field["ArrayJobId"] "_" field["ArrayTaskId"] : field["JobId"]), field["StartTime"]
      }' $record
  cleanup: |
    unset SCANCEL_ACCOUNT SCANCEL_INTERACTIVE SCANCEL_PARTITION SCANCEL_QOS SCANCEL_STATE
    scancel "--name=$TAG" "--user=$OWNER"
  depend: scontrol update "JobId=$TARGET" "Dependency=afterok:$(echo "$AFTER" | tr ' ' :)"
  suspend: {run: scontrol suspend $TARGET, by: [job, cluster, list], admin: true}
  continue: {run: scontrol resume $TARGET, by: [job, cluster, list], admin: true}
  hold: {run: scontrol hold $TARGET, by: [job, cluster, list]}
  release: {run: scontrol release $TARGET, by: [job, cluster, list]}
  cancel:
    by: [job, cluster, user, list]
    run: |
      unset SCANCEL_ACCOUNT SCANCEL_INTERACTIVE SCANCEL_NAME SCANCEL_PARTITION SCANCEL_QOS SCANCEL_STATE
      [ "$BY" != user ] || TARGET=--user=$TARGET
      scancel $TARGET
  drain:
    refuses: address
    run: |
      [ "$BY" = name ] && which=$HOST_NAME || which=$HOST_IP
      scontrol update "NodeName=$which" State=DRAIN "Reason=${TAG:-gridquake}"
  undrain:
    refuses: address
    run: |
      [ "$BY" = name ] && which=$HOST_NAME || which=$HOST_IP
      scontrol update "NodeName=$which" State=UNDRAIN
  remove: scontrol update PartitionName=main "Nodes-=$HOST_NAME"
  add: scontrol update PartitionName=main "Nodes+=$HOST_NAME"
  reconfigure: {run: scontrol reconfigure, restarts: true}

output:
  submitted: '^job (?P<id>\d+)$'
  arrays: {index: $SLURM_ARRAY_TASK_ID, job_id: "{cluster}_{index}", single_id: "{cluster}"}
  job: '^(?P<id>[^|\n]+)\|(?P<state>[^|]*\|[^|]*)\|(?P<host>[^|]*)\|(?P<requeues>\d+)'
  # The state and its reason.
  states:
    held: (PENDING\|(JobHeld.*|.*requeued.(in.)?held.*|JobHoldMaxRequeue)|REQUEUE_HOLD\|.*|SPECIAL_EXIT\|.*|RESV_DEL_HOLD\|.*)
    queued: (PENDING|REQUEUED|REQUEUE_FED|CONFIGURING|EXPEDITING)\|.*
    running: (RUNNING|COMPLETING|RESIZING|SIGNALING|STAGE_OUT)\|.*
    suspended: (SUSPENDED|STOPPED)\|.*
    succeeded: COMPLETED\|.*
    cancelled: CANCELLED\|.*
    failed: (FAILED|NODE_FAIL|BOOT_FAIL|TIMEOUT|DEADLINE|OUT_OF_MEMORY|PREEMPTED|REVOKED)\|.*
  lists_ended_jobs: true
  no_answer: Unable to contact slurm controller|Socket timed out|Zero Bytes were transmitted|Connection (refused|reset|timed out)|Communication connection failure|Message (send|receive) failure|Unexpected missing socket
  refused: '^scancel: error'

evidence:
  hang: |
    cat "/proc/$PID/status"
    ! command -v eu-stack >/dev/null || eu-stack -p "$PID" >"$OUT/stacks.txt"
  crash: |
    tail -n 50 "/var/log/slurm/$DAEMON.log"
    find /var/log/slurm /var/spool/slurm -name 'core*' -exec mv {} "$OUT" \;

traits:
  gets-requeued: {config: {RequeueExit: 99}, exit_status: 99}
  keeps-output: --output=/tmp/%j.out
  launch-fails: {host_config: {Prolog: /bin/false}}
sizes:
  slots: 2
  huge-array: 2000
  many: 20
  huge-list: 300
  huge-list-waiters: 21

promises:
  reply_time: {setting: MessageTimeout, basis: "slurm.conf(5): the time permitted for a round trip"}
  recovery_time: {setting: SlurmdTimeout, plus: 20s, basis: "slurm.conf(5): silent nodes are found, and tried again, at that pace"}
  host_timeout: {setting: SlurmdTimeout, basis: "slurm.conf(5): a node that is silent for so long is set down"}
  outage_time: {setting: SlurmdTimeout, times: 0.5, basis: a node is first asked after a third of that}
  suspended_reruns: {value: 0, basis: "scontrol(1): a suspended job that is requeued is held"}
  retry_cap: {setting: MaxBatchRequeue, otherwise: 5, basis: "slurm.conf(5): the most times that a job is requeued automatically"}

stock_findings:
  - scenario: kill-master-after-submit
    invariant: no-lost-job
    reason: &saved-late >-
      Documented: Slurm 24.11.5 saves its state every five seconds, and a crash loses what is newer. That breaks only
      gridquake's default durable_time.
  - scenario: retry-loop
    invariant: no-retry-loop
    subject: job crasher
    reason: >-
      Documented: in Slurm 24.11.5 RequeueExit requeues a job each time that it exits so. MaxBatchRequeue does not
      cap that.
  - scenario: restart-sweep[slurmctld,*
    invariant: no-lost-job
    reason: *saved-late
  - scenario: restart-sweep[slurmctld,*
    invariant: honest-ack
    reason: *saved-late
  - scenario: restart-sweep[slurmctld,*
    invariant: no-double-run
    reason: *saved-late
  - scenario: restart-sweep[slurmctld,*
    invariant: no-needless-kill
    reason: *saved-late
  - scenario: kill-master-after-dispatch
    invariant: no-lost-job
    reason: *saved-late
  - scenario: kill-master-after-dispatch
    invariant: honest-ack
    reason: *saved-late
  - scenario: kill-master-after-dispatch
    invariant: no-needless-kill
    subject: job once
    reason: *saved-late
  - scenario: crash-while-suspended
    invariant: honest-ack
    reason: *saved-late
  - scenario: restart-sweep[slurmd,*
    invariant: honest-ack
    reason: >-
      Intended: Slurm 24.11.5 does not send a suspend or a resume again, if slurmd dies as it arrives.
  - scenario: lost-reply[queue,*
    invariant: no-double-run
    subject: job once
    reason: &launch-unanswered >-
      Slurm 24.11.5 kills and requeues a job whose launch got no reply, even with --no-requeue.
  - scenario: lost-reply[queue,*
    invariant: no-needless-kill
    subject: job once
    reason: *launch-unanswered
  - scenario: unwritable-spool
    invariant: drain-by-address
    reason: >-
      Intended: Slurm 24.11.5 acknowledges a drain that it cannot save, and tries again only at the next change or
      checkpoint. A restart before then loses the drain.
