description: HTCondor as Debian ships it, on fast timers.
config_prefix: _CONDOR_
# NEGOTIATOR_INTERVAL is cut from 60 s to 1 s, and the other timers by about as much.
timers_sped_up: 30
users: [alice, bob, carol]
logs: /var/log/condor
capabilities: [placement, no-rerun]
spool: /var/spool/condor

daemons:
  collector:
    role: master
    process: ^condor_collector
    # On fast timers the collector's own ad expires, so condor_status cannot give its version.
    version: condor_config_val -collector CONDOR_VERSION
    probes:
      query: condor_status -negotiator -af Name
  negotiator:
    role: master
    process: ^condor_negotiator
    version: condor_status -negotiator -af CondorVersion | cut -d' ' -f2
    probes:
      query: condor_userprio -negotiator
  schedd:
    role: submit
    process: ^condor_schedd
    version: condor_status -schedd -af CondorVersion | cut -d' ' -f2 | sort -u
    probes:
      query: condor_q -totals
  startd:
    role: agent
    process: ^condor_startd
    version: condor_status "$HOST_NAME" -af CondorVersion | cut -d' ' -f2 | sort -u

commands:
  # An order to a host goes to its condor_master, so the collector must know that daemon as well as the startd.
  # The schedd blocks while it opens its first session with the negotiator, which blocks when it calls about a job.
  # So a local job, which needs no negotiator, makes it open the session now. HTCondor 25 ignores condor_reschedule.
  ready: |
    condor_q -totals >/dev/null && condor_status -any -af MyType Machine | sort -u | awk -v agents="$AGENTS" '
      { up[$1]++ }
      ($1 == "Machine" || $1 == "DaemonMaster") && ++ads[$2] == 2 { known++ }
      END {
        printf "up: %d negotiator, %d schedd, %d of %d startds", up["Negotiator"], up["Scheduler"], known, agents
        exit !(up["Negotiator"] && up["Scheduler"] && known == agents)
      }' || exit
    su alice -c 'cd && id=$(condor_submit -terse universe=local executable=/bin/true requirements=false -queue 1 </dev/null) &&
      condor_rm "${id%% *}"' || true
  # condor_config_val prints a value as it was written, which may be a sum such as `40 * 60`.
  setting: |
    value=$(condor_config_val "$SETTING" 2>&1) || case $value in "Not defined"*) exit 0 ;; *) echo "$value"; exit 1 ;; esac
    case $value in "" | *[!0-9*+\(\)\ ]*) printf '%s\n' "$value" ;; *) echo $(($value)) ;; esac
  slots: condor_status "$HOST_NAME" -limit 1 -af 'int(TotalCpus)'
  # A job stays in the queue for two minutes after its end, so that one query shows them all.
  submit: |
    executable=$1 && shift && cd "${RUN_FOLDER:-$HOME}" || exit
    case " $TRAITS " in *" fetched-work "*)
      for index in $(seq 0 $((COUNT - 1))); do
        offer=/var/spool/fetch-work/$$.$index@$HOST_NAME
        printf '%s = "%s"\n' FetchedJob "$$.$index" Cmd "$executable" Arguments "$*" Owner "$(id -un)" \
          User "$(id -un)@pool" Iwd /tmp | sed "s/\$(Process)/$index/" >"$offer.new"
        printf '%s\n' 'JobUniverse = 5' 'RequestCpus = 1' 'RequestMemory = 1' 'RequestDisk = 1' >>"$offer.new"
        mv "$offer.new" "$offer.queued"
      done
      echo "fetched-$$.0 - fetched-$$.$index"; exit
    esac
    case " $TRAITS " in *" moves-files "*) head -c 4000000 /dev/zero >"input.$$" && input=input.$$ ;; esac
    [ "$RERUN" = true ] || once=' && NumJobStarts == 0'
    condor_submit -terse <<END
    executable = $executable
    arguments = $*
    transfer_executable = false
    should_transfer_files = yes
    leave_in_queue = JobStatus >= 3 && time() - EnteredCurrentStatus < 120
    batch_name = ${TAG:-gridquake}
    requirements = true${HOST_NAME:+ && Machine == \"$HOST_NAME\"}$once
    ${once:+periodic_hold = JobStatus == 1 && NumJobStarts > 0}
    ${input:+transfer_input_files = $input}
    ${input:+transfer_output_files = $input}
    ${ACCOUNT:+accounting_group = $ACCOUNT}
    ${WALL_SECONDS:+periodic_remove = time() - QDate > $WALL_SECONDS}
    $OPTIONS
    queue $COUNT
    END
  status: |
    condor_q -allusers -constraint "JobBatchName == \"${TAG:-gridquake}\"" \
      -af:j 'strcat(JobStatus, ":", ExitCode =?= 0)' RemoteHost \
      'max({0, (NumShadowStarts ?: 0) - (JobStatus != 1 && JobStatus != 5)})' || exit
    ls /var/spool/fetch-work 2>/dev/null | sed -n '/new$/!s/^\(.*\)@.*\.\(.*\)/fetched-\1 \2 undefined 0/p'
  claims:
    on: master
    run: condor_status -constraint 'State == "Claimed"' -af Name Activity EnteredCurrentActivity
  # In 23.9 a job's ad does not say why the job was evicted. Only the log of the job's startd does.
  preemptions: |
    hosts=$(condor_q -allusers -constraint "JobBatchName == \"${TAG:-gridquake}\" && LastVacateTime > 0" \
      -af 'splitSlotName(LastRemoteHost ?: RemoteHost)[1]') || exit
    for host in $(echo "$hosts" | sort -u); do timeout 3 condor_fetchlog "$host" STARTD 2>/dev/null; done | awk '
      !match($0, /slot[0-9_]+/) { next }
      { slot = substr($0, RSTART, RLENGTH) }
      /Remote job ID is/ { job[slot] = $NF; wanted[slot] = 0 }
      /State change: (preempting claim based on|PREEMPT is TRUE)/ { wanted[slot] = 1 }
      /State change: starter exited|Retiring -> Busy/ { wanted[slot] = 0 }
      /Claimed.(Busy|Retiring|Suspended) -> Preempting/ && wanted[slot] { print job[slot], $1, $2 }'
  cleanup: |
    live="JobBatchName == \"$TAG\" && JobStatus != 3 && JobStatus != 4"
    condor_rm -constraint "$live" || { left=$(condor_q -constraint "$live" -af ClusterId) && [ -z "$left" ]; }
  suspend:
    by: [job, cluster, user, list, query]
    run: |
      [ "$BY" != query ] || exec condor_suspend -constraint "ClusterId == ${TARGET%.*} && ProcId == ${TARGET#*.}"
      condor_suspend $TARGET
  continue:
    by: [job, cluster, user, list, query]
    run: |
      [ "$BY" != query ] || exec condor_continue -constraint "ClusterId == ${TARGET%.*} && ProcId == ${TARGET#*.}"
      condor_continue $TARGET
  hold:
    by: [job, cluster, user, list, query]
    run: |
      [ "$BY" != query ] || exec condor_hold -constraint "ClusterId == ${TARGET%.*} && ProcId == ${TARGET#*.}"
      condor_hold $TARGET
  release:
    by: [job, cluster, user, list, query]
    run: |
      [ "$BY" != query ] || exec condor_release -constraint "ClusterId == ${TARGET%.*} && ProcId == ${TARGET#*.}"
      condor_release $TARGET
  cancel:
    by: [job, cluster, user, list, query]
    run: |
      [ "$BY" != query ] || exec condor_rm -constraint "ClusterId == ${TARGET%.*} && ProcId == ${TARGET#*.}"
      condor_rm $TARGET
  drain:
    by: [name, address]
    run: |
      [ "$BY" = name ] && which=$HOST_NAME || which=$(condor_status "$HOST_NAME" -limit 1 -af MyAddress) || exit
      [ "$which" ] || { echo "the collector has no address for $HOST_NAME"; exit 1; }
      condor_drain -graceful "$which"
  undrain:
    by: [name, address]
    run: |
      [ "$BY" = name ] && which=$HOST_NAME || which=$(condor_status "$HOST_NAME" -limit 1 -af MyAddress) || exit
      [ "$which" ] || { echo "the collector has no address for $HOST_NAME"; exit 1; }
      condor_drain -cancel "$which"
  shutdown:
    by: [name, address]
    run: |
      [ "$BY" = name ] && which=$HOST_NAME || which=$(condor_status -master "$HOST_NAME" -af MyAddress) || exit
      [ "$which" ] || { echo "the collector has no address for $HOST_NAME"; exit 1; }
      [ "$BY" = name ] && set -- -name "$which" || set -- -addr "$which"
      condor_off -peaceful "$@" -startd
  start:
    by: [name, address]
    run: |
      [ "$BY" = name ] && which=$HOST_NAME || which=$(condor_status -master "$HOST_NAME" -af MyAddress) || exit
      [ "$which" ] || { echo "the collector has no address for $HOST_NAME"; exit 1; }
      [ "$BY" = name ] && set -- -name "$which" || set -- -addr "$which"
      condor_on "$@" -startd
  reconfigure: {run: condor_reconfig, on: target}

output:
  submitted: '^(?P<id>\S+)\.\d+ - '
  arrays: {index: $(Process), job_id: "{cluster}.{index}"}
  job: '^(?P<id>\S+) (?P<state>\S+) (?:undefined|(?:\S+@)?(?P<host>\S+)) (?P<requeues>\d+)$'
  # A state is JobStatus and whether the exit code is 0. Fetched work has a word as its state.
  # A job in 9 (blocked) or 10 (preparing) waits for the schedd, which lets it go on without a user's help.
  states:
    queued: "(1|9|10):.*|queued|offered"
    running: "[26]:.*|running"
    cancelled: "3:.*"
    succeeded: "4:true|succeeded"
    failed: "4:false|8:.*|failed"
    held: "5:.*"
    suspended: "7:.*"
  lists_ended_jobs: true
  claim: '^(?P<id>[^@\s]+)@(?P<host>\S+) (?P<state>\S+) (?P<since>\d+)$'
  # A claim's state is the slot's activity. In Cleaning, the starter of the last job has not yet ended.
  claim_states: {idle: Idle, busy: Busy|Suspended|Retiring|Vacating|Killing|Benchmarking|Cleaning}
  no_answer: CEDAR|SECMAN|Failed to connect|Can't find address|[Ff]ailed to send|Can't locate|Failed to fetch ads

evidence:
  hang: |
    cat "/proc/$PID/status" "/proc/$PID/wchan"
    condor_who -quick
  crash: |
    tail -n 50 "$(condor_config_val MASTER_LOG)"
    find "$(condor_config_val LOG)" -name 'core*' -exec cp {} "$OUT" \;

traits:
  local: universe = local
  # `submit` sends 4 MB to the job's host and back.
  moves-files: {}
  keeps-output: output = flood.$(ClusterId).$(Process)
  keeps-claim: keep_claim_idle = 300
  gets-requeued: {options: max_retries = 2, exit_status: 1}
  launch-fails: {options: max_retries = 2, host_config: {USER_JOB_WRAPPER: /no/such/wrapper}}
  fetched-work:
    config:
      STARTD_JOB_HOOK_KEYWORD: BACKFILL
      RANK: isUndefined(TARGET.FetchedJob)
      # This is the stock 20 minutes, sped up like the other timers.
      CLAIM_WORKLIFE: 40
      NUM_SLOTS_TYPE_1: 2
      SLOT_TYPE_1: cpus=1
      SLOT_TYPE_1_PARTITIONABLE: false
sizes:
  slots: 2
  huge-array: 2000
  many: 20

promises:
  reply_time: {setting: Q_QUERY_TIMEOUT, basis: condor_q gives up after that long}
  recovery_time: {setting: JOB_DEFAULT_LEASE_DURATION, plus: 10s, basis: a lost job is rerun when its lease ends}
  host_timeout: {setting: JOB_DEFAULT_LEASE_DURATION, basis: a job's lease}
  outage_time: {setting: JOB_DEFAULT_LEASE_DURATION, times: 0.5, basis: the lease is renewed after a third of that}
  suspended_reruns: {value: none, basis: "condor_suspend(1): a suspension pauses the job on its claim, so it ends with that claim"}

stock_findings:
  - scenario: suspend-local-job
    invariant: honest-ack
    subject: job by-job
    reason: >-
      HTCondor 23.9.6 cannot suspend a local job, which is intended, but says that it has.
  - scenario: suspend-local-job
    invariant: selectors-agree
    subject: '* local job'
    reason: >-
      HTCondor 23.9.6 acknowledges by job and refuses by cluster or user. Red Hat bug 862550 calls that expected.
  - scenario: drain-by-address[shutdown,address,*
    invariant: drain-by-address
    subject: host agent-3
    reason: >-
      HTCondor 23.9.6 acknowledges `condor_off -peaceful -addr`, and the host goes on taking jobs.
  - scenario: stale-claim
    invariant: no-stale-claim
    reason: >-
      Documented: in HTCondor 23.9.6 keep_claim_idle holds a claim, up to CLAIM_WORKLIFE. That breaks only
      gridquake's default limit, scaled with the timers.
  - scenario: broken-host
    invariant: no-retry-loop
    reason: >-
      Intended: HTCondor 23.9.6 counts only a job's exits against max_retries, and not a failed launch. The limit is
      gridquake's default.
  - scenario: unreachable-submit-host
    invariant: no-hung-listener
    subject: the negotiator daemon on master
    reason: >-
      HTCondor 23.9.6's negotiator answers nobody while it waits for a schedd. The wait is documented, as
      NEGOTIATOR_TIMEOUT.
  - scenario: frozen-daemon[on,queue]
    invariant: no-hung-listener
    subject: the negotiator daemon on master
    reason: >-
      HTCondor 23.9.6's negotiator answers nobody while it waits for a schedd. The wait is documented, as
      NEGOTIATOR_TIMEOUT.
  - scenario: command-sweep[shutdown,address,*
    invariant: drain-by-address
    reason: >-
      HTCondor 23.9.6 acknowledges `condor_off -peaceful -addr`, and the host stays up.
  - scenario: restart-sweep[negotiator,*
    invariant: no-hung-listener
    reason: &new-session >-
      In HTCondor 23.9.6, a schedd and a negotiator that need a new session can each wait for the other until a
      time-out.
  - scenario: unwritable-spool
    invariant: no-hung-listener
    reason: *new-session
  - scenario: restart-sweep[startd,suspended]
    invariant: view-matches-hosts
    reason: >-
      In HTCondor 23.9.6, a suspended job whose startd is killed stays suspended, with no process and no shadow.
      This is fixed in 25.14.1.
  - scenario: stepped-clock
    invariant: queue-makes-progress
    reason: >-
      Caused by gridquake's fast timers: the clock's step of two minutes is longer than this pool's CLASSAD_LIFETIME
      of 10 s, so a daemon's ad can expire. The stock value is 900 s.
  - scenario: link-sweep[master~submit,partition,*
    invariant: no-hung-listener
    reason: >-
      Intended: cut off from the central manager, HTCondor 23.9.6's schedd waits for up to QUERY_TIMEOUT. Its
      negotiator waits for the schedd for up to NEGOTIATOR_TIMEOUT.
  - scenario: link-sweep[agent~submit,reset,*,files]
    invariant: no-double-run
    reason: &transfer-key-lost >-
      After a lost connection, HTCondor 23.9.6's shadow no longer knows the key of its job's file transfer. The output
      is refused, and the job's good result is thrown away.
  - scenario: link-sweep[agent~submit,reset,*,files]
    invariant: view-matches-hosts
    reason: *transfer-key-lost
