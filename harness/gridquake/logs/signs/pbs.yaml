# OpenPBS, PBS Professional and Torque. A line is `STAMP;EVENT;DAEMON;CLASS;OBJECT;MESSAGE`, and a `;` ties a template
# to the start of a column. An odd event is an error. Torque also writes the level before the message.
errors: '^[^;]*;[0-9a-f]*[13579bdf];(?![^;]*;[^;]*;[^;]*;LOG_(?:DEBUG|INFO|NOTICE|WARNING))|;LOG_(?:ERROR|CRITICAL|ALERT|EMERGENCY)::'
jobs: ';Job;(\d[^;]*)'
job_id: '\d++(?:\[\d*+\]|-\d++)?(?:\.[\w.-]++)?'
daemons: pbs_(?:server|mom|sched|comm)\w*|trqauthd
harmless:
  # Torque's MOM and OpenPBS's daemons write these at the level of an error.
  - ;Job;*;job * started, pid =
  - ;job was terminated
  - ;job * exceeded limit
  - ;Node;*;node up
  - ;Job;*;preparing to send obit
  - ;Job;*;setting job substate to
  - ;Job;*;phase {number} of job launch successfully completed
  - ;Job;*;about to fork child which will become job
  - ;Job;*;task/session info loaded
  - ;Job;*;saving task
  - ;Job;*;job successfully started
  - ;Job;*;job * reported successful start on
  - ";Job;*;Not sending email: User does not want mail"
  # A MOM needs no config file.
  - "in read_config, fstat: config"
  # Requests that were refused because of their sender's mistake.
  - LOG_ERROR::Unknown Job Id*(15001)
  - LOG_ERROR::Unknown queue (
  - LOG_ERROR::Request invalid for state of job
  - LOG_ERROR::Job exceeds queue resource limits
  - LOG_ERROR::Job rejected by all possible destinations
  - LOG_ERROR::Maximum number of jobs already in queue
  - LOG_ERROR::Invalid Job Dependency

signs:
  - kind: crash
    what: The {daemon} daemon crashed.
    lines:
      - received segv and restarting
      - ;Svr;*;caught signal 11$
      - ;Svr;*;caught signal 6$
      - Caught fatal core signal
      - ;abnormal termination$
  - kind: cannot-start
    what: The {daemon} daemon could not start.
    lines:
      - pbsd_init failed
      - Failed to initialize PBS dataservice
      - Unable to get server host name
      - Unable to get my host name
      - Could not find any usable IP address for host
      - Unable to read server database
      - Unable to open server data base
      - serverdb from a prior version has not yet been updated
      - unable to open lock file
      - another server running
      - another mom running
      - another scheduler running
      - Failed to load auth lib
      - Problem initializing security library
      - neither primary or secondary server
      - init_network * failed
      - Address already in use
      - port = {number} already in use
      - unable to change to directory
      - Security violation * resolves to

  - kind: out-of-resources
    what: A file system was full, or could not be written.
    lines: [No space left on device, Read-only file system, Stale file handle, Stale NFS file handle]
  - kind: out-of-resources
    what: A daemon ran out of file descriptors or connections.
    lines: [Too many open files, Server connection table full, No free connections]
  - kind: out-of-resources
    what: A daemon could not get memory, or could not start a process.
    lines: [Cannot allocate memory, malloc failed, Unable to allocate memory, fork failed]

  - kind: lost-job
    what: The server could not save or recover its jobs.
    next: Check the disk of PBS_HOME, and the log of the data service in `datastore`.
    lines:
      - Recover of job {job} failed
      - Unable to recover job in strange substate
      - Job aborted on PBS Server initialization
      - Unable to rerun job at Server initialization
      - Unable to save server data base
      - Failed to save job
      - Unable to requeue job
      - Panic shutdown of Server on database error
      - Job does not exist on node
  - kind: accounting
    what: The server's data service was not available.
    next: Run `pbs_dataservice status`, and read the log of the data service in `datastore`.
    lines:
      - PBS data service is up on the * instance
      - Not able to stop PBS data service
      - Failed to start PBS dataservice
  - kind: double-run
    what: Hosts had jobs that the server did not expect there. The jobs may have run in two places.
    lines:
      - stray job {job} found on {hosts}
  - kind: job-failure
    what: The server refused a node's report that a job had ended, so the job's result may be lost.
    lines: [Server rejected Obit, server rejected job obit]

  - kind: unresponsive
    what: The scheduler could not get the server's state, so no jobs were started.
    next: Read the server's log at that time, and look at the load on its host.
    lines:
      - "pbs_statserver failed: {reason}"
      - "pbs_statque failed: {reason}"
      - "pbs_selstat failed: {reason}"
      - "Error getting nodes: {reason}"
      - Problem with creating server data str*
  - kind: unresponsive
    what: The server could not reach the scheduler, so no jobs were started.
    next: Check that the scheduler runs, and read its log.
    lines: [Could not contact Scheduler]
  - kind: unresponsive
    what: Cycles of the scheduler took too long.
    lines:
      - "Leaving the scheduling cycle: Cycle duration of {seconds} seconds has exceeded"
      - ;alarm call
  - kind: unresponsive
    what: The secondary server took over, or could not be reached.
    lines:
      - Secondary attempting to connect with Primary one last time
      - Unable to contact Secondary Server

  - kind: node-down
    what: The server marked nodes as down.
    lines:
      - ";Node;{hosts};node down: {reason}"
      - node {hosts} not detected in {seconds} seconds
      - connection to {hosts} is bad, remote service may be down
      - connection to {hosts} dropped
      - unable to contact node {hosts}
      - Server could not connect to MOM
    ends: [";Node;{hosts};node up"]
  - kind: node-drained
    what: The server took nodes offline, because the connections to them kept failing.
    lines: ["Node '{hosts}' has had {number} failures in close proximity"]
    ends: ["Node '{hosts}' is being marked back online"]
  - kind: node-drained
    what: Nodes were taken offline because a hook failed.
    lines:
      - "offlined by hook {reason}"
      - offlining node {hosts}
  - kind: job-failure
    what: Jobs were requeued or deleted because one of their nodes had failed.
    is_an_effect: true
    lines:
      - Job requeued, execution node {hosts} down
      - Job deleted, execution node {hosts} down
      - Job never started, execution node {hosts} down
      - ", execution node down"
      - ;Exit_status=-14
      - ;Exit_status=-20
      - node {number} ({hosts}) requested job die
      - sister could not communicate
      - lost connection to MS
  - kind: undeliverable
    what: The server could not deliver jobs to their nodes.
    lines:
      - "send of job to {hosts} failed {reason}"
      - "send to MOM '{hosts}' failed"
      - Unable to Run Job, {reason}
      - "Failed to run: Execution server rejected request"
  - kind: undeliverable
    what: The server refused to run jobs on the nodes that the scheduler had chosen.
    next: Compare the node's jobs in `pbsnodes` with those that really run there.
    lines: ["cannot allocate node '{hosts}' to job"]
  - kind: node-down
    what: The server refused the status of nodes, because the status does not fit their configuration.
    lines: ["Node {hosts} isn't declared to be NUMA"]
  - kind: loop
    what: Jobs were held, because they had failed to start too many times.
    lines: [too many failed attempts to run]
  - kind: unkillable
    what: Jobs could not be killed or cleaned up.
    lines:
      - kill_task*not killing process
      - Unable to abort Job {job}
      - purging job * without checking MOM
      - exiting job * still exists
  - kind: job-failure
    what: Nodes kept reporting the ends of jobs that the server did not expect.
    at_least: 10
    lines: [Job Obit notice received*has error]
  - kind: job-failure
    what: A prologue, an epilogue or a hook failed.
    next: Run that script by hand on the node, and read the MOM's log.
    lines:
      - prolog/epilog failed
      - "in pelog_err, {reason}"
      - "pelog_err, {reason}"
      - hook * encountered an exception
      - alarm call while running * hook
      - ;Exit_status=-16
      - ;Exit_status=-17
      - ;Exit_status=-22
  - kind: job-failure
    what: Nodes could not start jobs, or lost them in a restart.
    lines:
      - job not started, {reason}
      - Job start failed
      - No Password Entry for User
      - ";Exit_status=-1$"
      - ";Exit_status=-1 "
      - ";Exit_status=-2$"
      - ";Exit_status=-2 "
      - ";Exit_status=-3$"
      - ";Exit_status=-3 "
      - ";Exit_status=-4$"
      - ";Exit_status=-4 "
      - ";Exit_status=-21"
  - kind: job-failure
    what: The output of many jobs could not be copied back.
    next: Check `$usecp` in the MOM's configuration, and that scp works without a password from the nodes.
    at_least: 10
    lines:
      - Post job file processing error*on host {hosts}
      - Unable to copy file
      - ";sys_copy;*status={nonzero}"

  - kind: communication
    what: Daemons could not reach each other.
    lines:
      - Connection to pbs_comm * down
      - Could not contact any of the servers
      - cannot connect to *port
      - Connection refused
      - No route to host
      - Premature end of message
      - ";Svr;*, Server closed connection"
    ends: [Connected to pbs_comm]
  - kind: communication
    what: Connections were refused, or names could not be looked up.
    lines:
      - bad attempt to connect from
      - Access from host not allowed, or unknown host
      - Unable to resolve
      - Could not resolve
      - ";Svr;*munge*fail"
  - kind: configuration
    what: PBS had no valid licence.
    lines: [PBS license server is down, PBS license is invalid, Floating License unavailable]
