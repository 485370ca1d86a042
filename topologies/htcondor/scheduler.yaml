description: HTCondor as Debian ships it, on fast timers.
config_prefix: _CONDOR_
logs: /var/log/condor
capabilities: [placement]

daemons:
  collector: {role: master, process: ^condor_collector}
  negotiator: {role: master, process: ^condor_negotiator}
  startd: {role: agent, process: ^condor_startd}
  schedd:
    role: submit
    process: ^condor_schedd
    probes:
      query: condor_q -totals

commands:
  ready: |
    condor_q -totals &&
    [ "$(condor_status -negotiator -af Name | wc -l)" -eq 1 ] &&
    [ "$(condor_status -schedd -af Name | wc -l)" -eq 1 ] &&
    [ "$(condor_status -af Machine | sort -u | wc -l)" -eq "$AGENTS" ]
  setting: condor_config_val "$SETTING"
  # A job that has ended stays in the queue, so that one query shows them all.
  submit: |
    cd && executable=$1 && shift && condor_submit -terse <<END
    executable = $executable
    arguments = $*
    transfer_executable = false
    should_transfer_files = yes
    leave_in_queue = true
    +GridquakeName = "$NAME"
    ${HOST_NAME:+requirements = regexp(\"^$HOST_NAME$\", Machine)}
    $OPTIONS
    queue $COUNT
    END
  status: condor_q -allusers -af GridquakeName 'strcat(JobStatus, ":", ExitCode =?= 0)' RemoteHost
  suspend: condor_suspend "$TARGET"
  continue: condor_continue "$TARGET"
  hold: condor_hold "$TARGET"
  release: condor_release "$TARGET"
  cancel: condor_rm "$TARGET"

output:
  index: $(Process)
  submitted: '^(?P<cluster>\d+)\.\d+ - '
  job_id: "{cluster}.{index}"
  job: '^(?P<name>\S+) (?P<state>\S+) (?:\S+@)?(?P<host>\S+)$'
  # JobStatus, and whether the exit code is 0.
  states:
    queued: "1:.*"
    running: "[26]:.*"
    cancelled: "3:.*"
    succeeded: "4:true"
    failed: "4:false"
    held: "5:.*"
    suspended: "7:.*"
  no_answer: CEDAR|SECMAN|Failed to connect|Can't find address

traits:
  local: universe = local

sizes:
  slots: 2

promises:
  effect_time: {value: 10s, basis: "gridquake's own limit, as HTCondor documents none: ten times POLLING_INTERVAL"}
  start_time: {value: 20s, basis: "gridquake's own limit, as HTCondor documents none: ten times SCHEDD_INTERVAL"}
  recovery_time: {setting: JOB_DEFAULT_LEASE_DURATION, plus: 10s, basis: a lost job is rerun when its lease ends}
  reply_time: {value: 20s, basis: "Q_QUERY_TIMEOUT, after which condor_q gives up"}
