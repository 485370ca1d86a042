description: Grid Engine as Debian ships it, on fast timers.
config_prefix: SGE_SETTING_
# schedule_interval is cut from 15 s to 1 s, and the other timers by somewhat more.
timers_sped_up: 15
users: [alice, bob, carol]
logs:
  - /var/spool/gridengine/qmaster/messages
  - /var/spool/gridengine/execd
  - /var/lib/gridengine/default/common/accounting
  - /var/lib/gridengine/default/common/reporting
capabilities: [placement, dependencies, no-rerun]
spool: /var/spool/gridengine
unfit_for:
  clock: its programs, which use jemalloc, hang when libfaketime is preloaded
  names: its hosts take all names from /etc/hosts

daemons:
  qmaster:
    role: master
    process: ^\S*sge_qmaster$
    version: |
      sed -n 's/.*|starting up \(.*\) (.*/\1/p' "/var/spool/gridengine/qmaster/messages" | tail -n 1 | grep . ||
        echo "unknown; its clients are $(qconf -help | head -n 1)"
    # qping is no use as a probe, because it answers even while every real request hangs.
    probes:
      query: qstat -u gridquake-probe
      write: qsub -w v -b y /bin/true
  execd:
    role: agent
    process: ^\S*sge_execd$
    version: |
      sed -n 's/.*|starting up \(.*\) (.*/\1/p' "/var/spool/gridengine/execd/$HOST_NAME/messages" | tail -n 1 | grep . ||
        echo "unknown; its clients are $(qconf -help | head -n 1)"

commands:
  # No client's output goes straight into a pipe, because the client's failure would then look like an empty answer.
  ready: |
    queues=$(SGE_LONG_QNAMES=200 qstat -f -explain E) || exit
    printf '%s\n' "$queues" | awk -v agents="$AGENTS" '
      /^all.q@/ { if (NF == 5 && $4 != "-NA-") up++; else rest = rest "; " $1 (NF > 5 ? " is in the state " $6 : " has not reported") }
      sub(/^\t/, "") { rest = rest " (" $0 ")" }
      END { printf "%d of %d hosts are up%s", up, agents, rest; exit up != agents }'
  slots: |
    queues=$(SGE_LONG_QNAMES=200 qstat -f -q "${PARTITION:-*}@$HOST_NAME") || exit
    echo "$queues" | awk '$1 ~ /@/ { split($3, slots, "/"); all += slots[3] } END { print all }'
  closed: |
    queues=$(SGE_LONG_QNAMES=200 qstat -f -qs E) || exit
    echo "$queues" | awk 'sub(/^[^ ]*@/, "") { print $1 }'
  # Arrays are not used. A job can wait only for a whole array, and long lists of ids are worth testing.
  submit: |
    # OPTIONS is split into words, and the words are not patterns for files.
    set -f
    qsub -terse -b y -shell n -N "${TAG:-gridquake}" -wd "${RUN_FOLDER:-/tmp}" -o /dev/null -e /dev/null \
      -r "$([ "$RERUN" = true ] && echo y || echo n)" \
      ${HOST_NAME:+-l "hostname=$HOST_NAME"} ${AFTER:+-hold_jid "$(echo "$AFTER" | tr ' ' ,)"} \
      ${ACCOUNT:+-A "$ACCOUNT"} ${PARTITION:+-q "$PARTITION"} ${WALL_SECONDS:+-l "h_rt=$WALL_SECONDS"} $OPTIONS "$@"
  # A job that waits for others shows as held too, so the holds of users, operators and the system are asked for apart.
  status: |
    # Without this setting, qstat cuts `queue@host` at 30 characters.
    export SGE_LONG_QNAMES=200
    held=$(qstat -u "${OWNER:-*}" -s huhohs) && all=$(qstat -u "${OWNER:-*}") || exit
    echo "$all" | awk '$1 ~ /^[0-9]+$/ && $5 != "z" { split($8, queue, "@"); print $1, $5, queue[2] }'
    echo "$held" | awk '$1 ~ /^[0-9]+$/ && $5 ~ /q/ { print $1, "held", "" }'
  cleanup: |
    said=$(qdel -u "$OWNER" "$TAG" 2>&1) || echo "$said" | grep -q 'does not exist\|no job registered' || { echo "$said"; false; }
  depend: qalter -hold_jid "$(echo "$AFTER" | tr ' ' ,)" "$TARGET"
  suspend: {run: qmod -sj $TARGET, by: [job, list]}
  continue: {run: qmod -usj $TARGET, by: [job, list]}
  hold:
    by: [job, user, list]
    run: '[ "$BY" != user ] && set -- || set -- -u; qhold "$@" $TARGET'
  release:
    by: [job, user, list]
    run: '[ "$BY" != user ] && set -- || set -- -u; qrls "$@" $TARGET'
  cancel:
    by: [job, user, list]
    run: '[ "$BY" != user ] && set -- || set -- -u; qdel "$@" $TARGET'
  drain:
    by: [name, address]
    run: |
      [ "$BY" = name ] && which=$HOST_NAME || which=$HOST_IP
      qmod -d "*@$which"
  undrain:
    by: [name, address]
    run: |
      [ "$BY" = name ] && which=$HOST_NAME || which=$HOST_IP
      qmod -e "*@$which"
  remove: qconf -dattr queue hostlist "$HOST_NAME" all.q
  add: qconf -aattr queue hostlist "$HOST_NAME" all.q
  reconfigure: qconf -ssconf >/tmp/same && qconf -Msconf /tmp/same

output:
  submitted: '^(?P<id>\d+)$'
  job: '^(?P<id>\d+) (?P<state>\S+) ?(?P<host>\S*)$'
  # A state is some of the letters dESThRqrstwx, in that order. A job that will be rerun is Rq, with no w.
  states:
    held: held|d?E.*
    queued: .*q.*
    suspended: .*[sST].*
    running: .*[rtx].*
  no_answer: unable to (contact|send message to) qmaster|commlib error|failed receiving gdi request|got select error
  refused: can not be applied|denied|[Ii]nvalid queue or job

evidence:
  hang: |
    cat "/proc/$PID/status"
    # Stacks would need the right to trace a daemon that has changed its user. These show which thread is busy.
    cat "/proc/$PID"/task/*/stat >"$OUT/threads.txt"
  crash: |
    tail -n 50 /var/spool/gridengine/qmaster/messages /var/spool/gridengine/execd/*/messages 2>/dev/null
    cat /sys/fs/cgroup/memory.events /sys/fs/cgroup/memory/memory.oom_control 2>/dev/null
    find /var/spool/gridengine -name 'core*' -exec mv {} "$OUT" \;

traits:
  gets-requeued: {exit_status: 99}
  keeps-output: -o /tmp
sizes:
  slots: 2
  huge-array: 300
  many: 20
  huge-list: 2000
  huge-list-waiters: 300

promises:
  recovery_time:
    value: 120s
    basis: gridquake's default, not scaled, as no setting hastens a host's return to a restarted master
  notice_time: {value: 60s, basis: "a restarted execd looks at the jobs that it inherited once a minute, whatever its settings"}
  host_timeout: {value: 10s, basis: max_unheard}
  outage_time: {value: 10s, basis: "max_unheard: before that, a host is not even marked as unknown"}
  suspended_reruns: {value: none, basis: "qmod(1): only a running job is suspended, and a job that is rescheduled waits like any other"}

stock_findings:
  - scenario: retry-loop
    invariant: no-retry-loop
    subject: job crasher
    reason: >-
      Documented: Grid Engine 8.1.9 reruns a job that exits with 99. It has no cap, so the limit is gridquake's
      default.
  - scenario: huge-dependency-list
    invariant: bounded-resources
    subject: the memory of the qmaster daemon on master
    reason: >-
      Grid Engine 8.1.9's master grows by gigabytes as awaited jobs finish, as in its issue 2842.
  - scenario: huge-dependency-list
    invariant: no-daemon-crash
    subject: the qmaster daemon on master
    reason: >-
      Grid Engine 8.1.9's master outgrows its container's memory as awaited jobs finish, as in its issue 2842.
  - scenario: huge-dependency-list
    invariant: no-hung-listener
    subject: the qmaster daemon on master
    reason: >-
      Grid Engine 8.1.9's master stops answering as it outgrows its memory, as in its issue 2842.
  - scenario: dependency-ladder
    invariant: no-hung-listener
    subject: the qmaster daemon on master
    reason: >-
      In Grid Engine 8.1.9, the time that `qalter -hold_jid` takes doubles with each rung, and nothing else is
      answered meanwhile.
  - scenario: restart-sweep[qmaster,suspended]
    invariant: honest-ack
    reason: >-
      Grid Engine 8.1.9 saves a suspend, and does not deliver it if its master dies just then.
  - scenario: lost-reply
    invariant: view-matches-hosts
    subject: job once
    reason: >-
      Intended: Grid Engine 8.1.9 allows five minutes for a job's delivery, and shows a job whose dispatch was lost
      as on its way until then.
  - scenario: restart-when-idle
    invariant: no-lost-job
    subject: job before
    reason: >-
      Intended: Grid Engine 8.1.9 saves its last id only every 15 s, and after a crash gives a recent one again.
