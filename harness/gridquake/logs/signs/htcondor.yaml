# HTCondor's lines seldom have a level, so an error is known by its words. A word in a path or a name does not count.
errors: >-
  (?i)(?<![\w/.=-])(?:error|fail(?:ed|ure|ing)|fatal|panic|can'?t|cannot|could(?:n'| no)t|unable\sto|denied|refused|timed\sout|corrupt(?:ed)?|aborting|giving\sup|exception|unexpectedly)(?![\w/=-]|\.\w)|\(D_ERROR\b
jobs: '\((\d+\.\d+)(?:\.\d+)?\)|\b[Jj]ob (\d+\.\d+)|\d\[(\d+\.\d+)\]'
daemons: 'condor\w*|htcondor'

harmless:
  # A DAG fails through its own nodes, or through a mistake in its own files.
  - the following job(s) failed
  - the following node(s) failed
  - Aborting DAG
  - "Error: Job proc (*) failed"
  - a cycle exists in the dag
  - DAG finished but not all nodes are complete
  - "From submit: ERROR: you specified"
  - "From submit: ERROR: on Line {number} of submit file"
  - "From submit: ERROR: Executable file * does not exist"
  - failed while reading from pipe
  # A heading of the job router's table.
  - "Recent: Started Succeeded Failed"
  # A daemon starts, and tries what the host may not have.
  - during DISCARD_SESSION_KEYRING_ON_STARTUP, continuing anyway
  - "SharedPortEndpoint: failed to open *shared_port_ad: No such file"
  - were paused, 0 failed to load
  - Cannot determine rotationality
  - ioctl(SIOCETHTOOL/GWOL) failed
  - You can safely ignore the above error
  - failed to detect the Docker version
  - "JavaDetect: fail*"
  - "my_popenv: Failed to exec *java"
  - "my_popenv: Failed to exec *docker, errno=2 "
  - "my_popenv: Failed to exec *singularity, errno=2 "
  - "my_popenv: Failed to exec *apptainer, errno=2 "
  - Failed to execute *condor_starter.std
  - Failed to execute *condor_starter.pvm
  - 'FILETRANSFER:* -classad" did not produce any output'
  - "FILETRANSFER: failed to add plugin"
  - Error on stat(/dev/*errno = 2
  - Failed to open /proc/interrupts
  - 'Can''t open directory "*/config*" as PRIV_UNKNOWN, errno: 2 ('
  - "Warning: failed to get attribute "
  - VM-gahp server reported an internal error
  - "my_popenv: Failed to exec */*mail*, errno=2 "
  - Failed to launch mailer process
  - Can't send email to the Condor Administrator
  - Cannot send email to the admin
  - Trying to email, but * not specified
  - Unable to calculate keyboard/mouse idle time
  - Failed to obtain keyboard or mouse idle information
  - Unable to * oom_score_adj
  - Unable to * oom_adj
  - is not writeable, cannot use cgroups
  - Cannot open */sys/fs/cgroup/*memory.peak
  - epoll file descriptor creation failed; will use periodic polling
  - "LocalServer: utimes error on"
  - Failed to set * buffer size
  - Reset OS socket buffer size
  - "OfflineCollectorPlugin::configure: no persistent store"
  - "Warning: ReadMultipleUserLogs destructor called"
  - "MultiLogFiles: * truncating"
  # Words that only look like errors.
  - "Using wrapper * to exec"
  - "Query info: matched="
  - "argv[{number}] =="
  - "submitting: *condor_submit"
  - Done Pre Queued Post Ready Un-Ready Failed
  - "DAGMAN_* setting: "
  - Ignoring value of DAGMAN_LOG_ON_NFS_IS_ERROR
  - "Mock terminating job "
  - "PERMISSION GRANTED to "
  # A process or a claim ends a moment before something else looks for it.
  - can't forward ToE tag
  - "Failed to open *.update.ad* No such file or directory"
  - "fopen error: Failed to open file '/proc/* No such"
  - "ProcAPI: Read error on /proc/* No such process"
  - ProcAPI::getProcInfo() pid * does not exist
  - "ProcAPI::buildFamily failed: parent * not found"
  - ": family with root {number} not found"
  - ProcAPI sanity failure
  - Failed to rename update ad from
  - "GroupTracker (pid = {number}): *: No such process"
  - "GroupTracker (pid = {number}): *: No such file or directory"
  - Send (softkill) signal failed, retrying
  - "ERROR: No family with the given PID is registered"
  - error unregistering pid {number} with the procd
  - "Send_Signal error: kill(* No such process"
  - perhaps this claim was removed already
  - perhaps this claim was already removed
  - "Error: problem finding resource for * (DEACTIVATE_CLAIM"
  - Unable to write evict event * perhaps it was already removed
  - is not in the queue, cannot perform action
  - Failed to merge update for * because no existing ad matches
  - Job no longer matches partitionable slot
  - Draining already in progress
  - (Negotiator probably invalidated cached socket)
  - Socket activated, but could not read command
  - "SECMAN: failed to create non-negotiated security session * because duration"
  # A user's job, or a user's request, is at fault.
  - "reading from file *: (errno 2) No such file or directory"
  - "error reading from *: (errno 2) No such file or directory"
  - Transfer * files failure * (errno 2) No such file or directory
  - "Failed to open '*' as standard *: No such file or directory"
  - "Failed to execute '*(errno=2: 'No such file or directory')"
  - "Failed to execute '*(errno=8: 'Exec format error')"
  - has gone over * memory limit
  - has gone over memory limit
  - Job was held due to OOM event
  - Job {job} going into Hold state (code 1,
  - Job {job} going into Hold state (code 3,
  - Job {job} going into Hold state (code 21,
  - Job {job} going into Hold state (code 26,
  - Job {job} going into Hold state (code 32,
  - Job {job} going into Hold state (code 33,
  - Job {job} going into Hold state (code 34,
  - Job {job} going into Hold state (code 46,
  - Job {job} going into Hold state (code 47,
  - scheduler universe job (*) pid {number} died with signal 15 (
  - "put on hold: via condor_hold"
  - "Job {job} released from hold"
  - "is being put back in the job queue: The job attribute OnExitRemove"
  - Node * job proc (*) failed with
  - Node * job failed with
  - Script of * failed with
  - Retrying node * (retry
  - MAX_JOBS_PER_OWNER exceeded
  - MAX_JOBS_PER_SUBMISSION exceeded
  - "can't parse constraint:"
  - "can't evaluate constraint:"

# The first message that matches decides, so the causes come before the symptoms.
signs:
  # ---- A host runs out of something.
  - kind: out-of-resources
    what: A disk or a quota was full.
    next: Check the free space and the free inodes of LOG, SPOOL and EXECUTE on the host, and of the path in the line.
    lines:
      - No space left on device
      - Disk quota exceeded
      - " failed, errno = 28$"
      - ' failed, errno = 28"'
      - ' failed, errno = 122"'
      - "failed, errno = 28 "
      - thin pool *is out of space
  - kind: out-of-resources
    what: A daemon ran out of file descriptors.
    next: Raise MAX_FILE_DESCRIPTORS for that daemon. Look in /proc/PID/fd for what holds the descriptors.
    lines:
      - OUT OF FILE DESCRIPTORS
      - Too many open files
      - file descriptor safety level exceeded
      - "DaemonCore: accept() failed"
      - ' failed, errno = 24"'
      - "Selector::add_fd(): fd * outside valid range"
  - kind: out-of-resources
    what: A host ran out of memory, swap space or processes.
    next: Check the host's memory and its limit on processes. On a submit host, check MAX_JOBS_RUNNING and RESERVED_SWAP.
    lines:
      - Cannot allocate memory
      - std::bad_alloc
      - system is out of memory
      - ERROR*Out of memory
      - "IO: Out of memory"
      - failed. out of mem*
      - Swap space exhausted
      - Swap space estimate reached
      - Not enough reserved swap space
      - "fork() *failed: "
      - Create_Thread failed trying to fork
      - Shadow pid * exited with status 105
      - consecutive pid collisions
  - kind: out-of-resources
    what: A daemon ran out of network ports.
    next: Widen the range from LOWPORT to HIGHPORT, or use the shared port daemon.
    lines: [failed to bind any port within, Cannot assign requested address]
  - kind: out-of-resources
    what: A daemon could not write its own log, so the daemon exited.
    next: Check the free space and the owner of the LOG and LOCK folders. Read the file dprintf_failure.* there.
    lines:
      - dprintf() had a fatal error
      - dprintf hit fatal errors
      - (pid {number}) exited with status 44$
      - for job {job} exited with status 44$
      - Starter pid {number} exited with status 44$
      - had fatal error writing *its log file
      - had a problem writing its log
  - kind: out-of-resources
    what: A file system was read-only or broken.
    next: Read the kernel's log on the host, and check the mount that holds the path in the line.
    lines: [Read-only file system, Input/output error, Stale file handle, Stale NFS file handle]

  # ---- Saved state.
  - kind: lost-job
    what: A transaction log, such as job_queue.log or Accountantnew.log, is damaged. Jobs or usage may be lost.
    next: Copy the file from SPOOL before you restart the daemon. Look at the record that the line names, and at the disk.
    lines:
      - corrupt log record
      - is corrupt and needs to be cleaned
      - Bad record with op=* in corrupt logfile
      - recovering *corrupt *file
      - Detected unterminated log entry
      - Detected unterminated transaction
      - "Error: bad record with op"
      - "JOB QUEUE DAMAGED"
      - Job {job} has invalid *. Removing
      - Job {job} has no * attribute. Removing
  - kind: lost-job
    what: A daemon could not write its transaction log, such as job_queue.log.
    next: Check the free space, the owner and the mount of the SPOOL folder.
    lines:
      - job_queue.log* failed
      - Accountantnew.log* failed
      - failed to open log *, errno
      - Failed to rotate ClassAd log
      - failed to rotate job queue log
      - "failed to rotate log: "
      - Failed to write real job queue log
      - inside a transaction failed
  - kind: out-of-resources
    what: A daemon could not write its files.
    next: Check the free space, the owner and the mount of the folder in the line.
    lines: [Can't open *address file, can't open claim id file, Failed to create spool directory]
  - kind: accounting
    what: HTCondor could not write job events or job history, so those records are incomplete.
    next: Check that the job's log file, EVENT_LOG and HISTORY can be written and locked.
    lines:
      - Unable to log * event
      - Failed to log ULOG_* event
      - Failed to write * event to the user log
      - Failed to initialize user log
      - "WriteUserLog::*fail*"
      - WriteUserLog failed to
      - "FileLock::obtain(*) failed"
      - ERROR * history file
      - failed to write job class ad to history

  # ---- A daemon cannot start.
  - kind: cannot-start
    what: The master could not start, because it could not lock its InstanceLock file.
    next: Look for another condor_master on the host. If there is none, check the owner and the file system of LOCK.
    lines: ["Can't get lock on ", "can't *open*InstanceLock", FileLock::obtain(* failed*InstanceLock]
  - kind: cannot-start
    what: A daemon could not open its network port or its socket.
    next: Find what holds the port with `ss -lnp`. Check NETWORK_INTERFACE, ENABLE_IPV4, ENABLE_IPV6 and DAEMON_SOCKET_DIR.
    lines:
      - Address already in use
      - Failed to bind to command ReliSock
      - Failed to bind to * command port
      - Failed to bind(*) on TCP
      - Failed to listen(*) on
      - Bind*CommandPort* failed
      - "Sock::bind failed"
      - "SharedPortEndpoint: failed to bind to"
      - "SharedPortEndpoint: failed to listen on"
      - "SharedPortEndpoint: Failed to create shared port directory"
      - Failed to start local listener
      - socket name*is too long
      - Failed to determine my IP address
      - Unwilling or unable to try IPv4 or IPv6
      - No protocols are enabled
  - kind: cannot-start
    what: The master could not start a daemon's program.
    next: Check DAEMON_LIST, and that the program in the line exists and can be run.
    lines:
      - Create_Process failed trying to start {reason}
      - ": Cannot execute (errno"
      - ": Cannot execute$"
      - Cannot execute condor_master
      - is in the DAEMON_LIST parameter, but there is no executable
      - Must have the path to * defined
      - Unable to start daemon
      - Setup for daemon * failed
      - unable to spawn the ProcD
      - "start_procd: error received from procd: {reason}"
      - "start_procd: unable to execute"
  - kind: cannot-start
    what: A daemon could not start with its configuration.
    next: Run `condor_config_val -summary` on the host, and mend the setting or the folder that the line names.
    lines:
      - Configuration Error
      - in the condor configuration is *Please set it
      - Cannot open log file
      - Neither the environment variable CONDOR_CONFIG
      - Can't find "condor" in the password file
      - Can't allocate * slot of type
      - stat exec path
      - According to *, the SPOOL directory requires
      - "SECMAN: *=* is invalid!"

  # ---- Crashes that another daemon reports.
  - kind: crash
    daemon: starter
    what: A starter crashed.
    next: Read the end of that slot's StarterLog, and look for a core file in LOG.
    lines:
      - Starter pid {number} died on signal 4 (
      - Starter pid {number} died on signal 6 (
      - Starter pid {number} died on signal 7 (
      - Starter pid {number} died on signal 8 (
      - Starter pid {number} died on signal 11 (
  - kind: crash
    what: The {daemon} daemon crashed.
    next: Read the daemon's last lines before that time, and look for a core file in LOG.
    lines: [terminate called after throwing an instance of]
  - kind: crash
    daemon: procd
    what: The procd daemon exited, and nobody told it to.
    next: Read the end of the ProcLog, and the kernel's log.
    lines: ["procd (pid = {number}) exited unexpectedly"]
  - kind: crash
    daemon: gridmanager
    what: A gridmanager crashed.
    next: Read the end of that user's GridmanagerLog.
    lines:
      - condor_gridmanager (PID * exited with return code 4.
      - condor_gridmanager (PID * exited due to signal 6
      - condor_gridmanager (PID * exited due to signal 11
  - kind: job-failure
    what: A job of the scheduler universe, such as DAGMan, was killed by a signal.
    next: Read the end of the job's dagman.out file, and the kernel's log.
    lines: ["scheduler universe job ({job}) pid {number} died with {reason}"]
  - kind: unresponsive
    what: A daemon's parent went away, so the daemon shut down.
    next: Read the log of the parent at that time. A shadow's parent is the schedd, and a starter's parent is the startd.
    is_an_effect: true
    lines:
      - Our parent process (pid {number}) went away
      - Our parent process (pid {number}) exited
      - Watcher pid {number} exited so procd is exiting

  # ---- A daemon hangs, or has too much to do.
  - kind: unresponsive
    what: A daemon hung, so its parent killed it.
    next: Read the hung daemon's last lines before the kill. Look for a slow disk, slow DNS or a file system that hangs.
    lines:
      - Child pid {number} appears hung
      - Child pid {number} is still hung
      - was killed because it was no longer responding
      - successfully killed because *was hung
      - killed because it was hung
  - kind: unresponsive
    what: A daemon could not tell its parent that it was alive.
    next: Look at the load on the parent, which is the master, the schedd or the startd. Read the parent's log.
    lines:
      - failed to send DC_CHILDALIVE
      - deadline expired for sending DC_CHILDALIVE
      - FAILED TO SEND INITIAL KEEP ALIVE
      - SendAliveToParent() - FAILED
  - kind: unresponsive
    what: A daemon did not stop in time when it was told to stop.
    next: Read that daemon's log for what it waited for.
    lines: ["Timeout for graceful shutdown has expired", "Timeout for fast shutdown has expired"]
  - kind: unresponsive
    what: Daemons spent much of their time waiting for the lock of a log file.
    next: Put LOG and LOCK on a fast local disk, and lower the debug level.
    lines: [of its time waiting for a lock to its log file]
  - kind: unresponsive
    what: Name look-ups were slow, and a daemon does nothing else while it waits for one.
    next: Check the host's DNS servers, and run a local cache of names.
    lines: ["Saw slow DNS query* took {seconds} seconds"]
  - kind: unresponsive
    what: Writes to a disk were slow, and a daemon does nothing else while it waits for one.
    next: Check the file system that holds SPOOL and the jobs' log files.
    longer_than_s: 10
    lines:
      - "Transaction::Commit(): *() took {seconds} seconds"
      - "UserLog::doWriteEvent(): * took {seconds} seconds"
  - kind: unresponsive
    what: The collector had too many queries, and dropped some.
    next: Find the busiest clients in the lines `Query info`. Check COLLECTOR_QUERY_WORKERS and the host's memory.
    lines:
      - "QueryWorker: dropping "
      - "QueryWorker: max_worktime expired"
  - kind: unresponsive
    what: Many queries had to wait, because all of the collector's workers were busy.
    next: Find the busiest clients in the lines `Query info`. Check COLLECTOR_QUERY_WORKERS.
    at_least: 50
    lines: ["QueryWorker: delay forking "]
  - kind: unresponsive
    what: The schedd had too many queries at once.
    next: Find who runs condor_q so often. Check SCHEDD_QUERY_WORKERS.
    at_least: 10
    lines: ["ForkWork: not forking because reached max workers {nonzero}"]
  - kind: unresponsive
    what: The negotiator ran out of time, and left submitters unserved.
    next: Look for a slow schedd in the NegotiatorLog, and for jobs with very many different requirements.
    lines:
      - skipped because MAX_TIME_PER_CYCLE
      - skipped because of time limits
      - Reached deadline for * stopping
      - Prefetch cycle hit deadline
  - kind: unresponsive
    what: The negotiator got no answer from a schedd, so that schedd's jobs were not matched.
    next: Read the SchedLog of that submit host at that time. Check the schedd's RecentDaemonCoreDutyCycle.
    lines:
      - Timeout when prefetching from <{hosts}:*
      - Timeout when prefetching from
      - Error when prefetching from
      - still waiting on response from * giving up
      - prefetches in progress when timeout limit was reached
      - Ignoring submitter for this cycle
      - Ignoring schedd for this cycle
      - Failed to get reply from schedd
      - Failed to send NEGOTIATE command
      - Failed to send negotiation header
      - Failed to connect to *@* (<{hosts}:*
      - Could not send PERMISSION
      - timeout reading * from schedd
  - kind: unresponsive
    what: The schedd did not answer, so changes to jobs did not reach the queue.
    next: Check that the schedd runs. Check its RecentDaemonCoreDutyCycle, and the disk that holds SPOOL.
    lines:
      - Can't connect to queue manager
      - Failed to connect to *queue manager
      - Failed to update job queue
      - Failed to perform final update to job queue
      - Failed to commit job update
      - Failed to connect to schedd
      - Can't connect to schedd
      - Too many failures connecting to schedd
      - Failed to fetch *ads from
      - Failed to send Alive to schedd
      - Couldn't send ALIVE to schedd
      - Response problem from schedd
      - Alive failed - couldn't initiate connection
      - "recycleShadow() failed"
      - Can't find address *schedd
  - kind: unresponsive
    what: The negotiator could not get the ads from the collector, so nothing was matched.
    next: Read the CollectorLog at that time, and check COLLECTOR_HOST.
    lines: ["Couldn't fetch ads", Aborting negotiation cycle]
  - kind: unresponsive
    what: The schedd heard nothing from the negotiator for a long time.
    next: Check that the negotiator runs, and read the end of the NegotiatorLog.
    lines: ["Negotiator gone, trying to use our local startd"]
  - kind: unresponsive
    what: A master lost the lock for high availability, so the master stopped its daemon.
    next: Check the shared file system that holds HA_LOCK_URL, and which host runs the daemon now.
    lines: [HA poll detected broken lock]
  - kind: unresponsive
    what: The procd did not answer, so a daemon could not track or kill its processes.
    next: Read the ProcLog, and check that the procd's pipe in LOCK exists.
    lines:
      - ProcD communication error
      - ProcD has failed
      - "ProcFamilyClient: failed"
      - "ProcFamilyClient: error"
      - watchdog pipe has closed
      - unable to restart the ProcD
      - failed to register the job with the ProcD
      - error registering family for pid
  - kind: unresponsive
    what: Docker hung or failed on an execute host.
    next: Run `docker info` on the host as the user condor, and read the Docker daemon's journal.
    lines:
      - Declaring a hung docker
      - Docker is not responding
      - Taking Docker universe offline
      - DockerAPI::createContainer(* failed
      - Cannot inspect exited container
      - Failed to launch Docker universe job
  - kind: unresponsive
    what: A remote grid resource, or the helper that talks to it, did not answer.
    next: Check the remote service and the job's credential. Read the GridmanagerLog with D_FULLDEBUG.
    lines:
      - resource * is now down
      - resource was down for too long
      - Detected Down G* Resource
      - GAHP server {number} overloaded
      - Gahp Server (pid=*) died due to
      - Gahp Server (pid=*) exited with status {nonzero}
      - Error starting *GAHP
      - Error initializing GAHP
      - Failed to read GAHP server version
      - GAHP command * timed out
  - kind: out-of-resources
    what: The schedd's queue was full, so the schedd refused new jobs.
    next: Check MAX_JOBS_SUBMITTED, and find whose jobs fill the queue.
    lines: [MAX_JOBS_SUBMITTED exceeded, failed because of MAX_JOBS_SUBMITTED]

  # ---- Authentication and permission.
  - kind: communication
    what: A daemon refused a command, because the sender is not allowed to give it.
    next: Compare the user and the host in the line with the ALLOW_ and DENY_ settings of that access level.
    lines:
      - "PERMISSION DENIED to * reason: {reason}"
      - PERMISSION DENIED to * from host
      - "DaemonCore: PERMISSION DENIED for"
      - Received "DENIED" from server
      - Command not authorized
      - resulted in a limited authorization
  - kind: communication
    what: Authentication failed.
    next: Run `condor_ping -debug` from the client. Compare SEC_*_AUTHENTICATION_METHODS, keys, tokens and clocks on both hosts.
    lines:
      - "Failed to authenticate with any method"
      - "AUTHENTICATE:1004:"
      - no available authentication methods succeeded
      - did not result in a valid mapped user name
      - "reason for authentication failure: {reason}"
      - "DC_AUTHENTICATE: Unable to reconcile"
      - security policy is invalid
      - "SECMAN: no auth method"
      - authenticated remote host does not match
      - "TOKEN: No token found"
      - Failed to * signing key
      - "SSL Auth: *fail*"
      - certificate verify failed
      - certificate has expired
      - "KERBEROS: *fail*"
      - "AUTH_ERROR: "
      - "GSS Major Status"
      - "read_secure_file(*): "
      - "(): authentication failed"
      - anonymous user not permitted
      - Failed to request a new token
      - Token requested not yet approved
  - kind: communication
    what: Many connections broke off during authentication.
    next: Look at the load on both hosts, and compare their SEC_ settings.
    at_least: 5
    lines:
      - "AUTHENTICATE: handshake failed"
      - "DC_AUTHENTICATE: required authentication of {hosts} failed"
      - "SECMAN: required authentication with * failed"
      - "DC_AUTHENTICATE: authenticate failed"
      - "SECMAN: no classad from server"
      - Connection closed during command authorization
      - "SECMAN:2004:Failed to create security session"
      - deadline for security handshake
  - kind: configuration
    what: HTCondor could not act as a job's owner.
    next: Check that the user exists on the host. Compare UID_DOMAIN, TRUST_UID_DOMAIN and SOFT_UID_DOMAIN on both hosts.
    lines:
      - init_user_ids(*) failed
      - not found in passwd file
      - Failed to determine what user to run this job as
      - Could not initialize user*priv
      - claims to be in our UidDomain
      - Failed to find uid for user
      - passwd_cache::cache_uid()* failed
      - "SetAttribute security violation: {reason}"
      - "SetEffectiveOwner security violation: {reason}"
  - kind: configuration
    what: A credential was missing or had expired.
    next: Renew the credential, and read the logs of the credd and the credential monitor.
    lines:
      - "CREDMON: *fail*"
      - Proxy *expired
      - proxy near expiration or invalid
      - Failed to read job proxy
      - Failed to get expiration time of proxy
  - kind: configuration
    what: The host's clock jumped.
    next: Check the host's time service, and whether the host was suspended.
    lines: ["The system clock* jumped", Time skip noticed]
  - kind: configuration
    what: A setting or a policy expression is not valid.
    next: Find where the setting comes from with `condor_config_val -verbose NAME`.
    lines:
      - "CONFIGURATION PROBLEM: {reason}"
      - Invalid config! {reason}
      - Can't evaluate * in the context of following ads
      - EvalBool of * resulted in ERROR
      - Collector information was not found in the configuration file
      - Failed to evaluate * expression
      - does not parse, defaulting to
      - is set to an invalid expression
  - kind: communication
    what: A host's name could not be looked up.
    next: Check DNS and /etc/hosts on the host, and the names in CONDOR_HOST and COLLECTOR_HOST.
    lines:
      - Can't resolve *collector
      - ipv6_getaddrinfo() could not look up
      - ipv6_getaddrinfo() never succeeded
      - unable to resolve IP address of
      - Temporary failure in name resolution
      - "unknown host "

  # ---- Hosts that vanish, and leases that end.
  - kind: node-down
    what: Running jobs could not reconnect to their execute hosts, so their work was lost.
    next: Read the StartLog and the journal of the execute host at that time. Check the network, and whether the submit host was down for longer than JobLeaseDuration.
    lines:
      - "Reconnect FAILED: {reason}"
      - Exiting with JOB_RECONNECT_FAILED
      - "JobLeaseDuration remaining: EXPIRED"
      - Shadow pid * for job {job} exited with status 116
      - This job cannot reconnect to starter
      - ERROR "Can no longer talk to condor_starter
      - ClaimId (*) and GlobalJobId (*) not found
      - Aborting CA_LOCATE_STARTER
  - kind: communication
    what: Execute hosts heard nothing from the submit host until a lease ended, so they gave up claims or jobs.
    next: Read the SchedLog of the submit host at that time, and check the network between the hosts.
    lines:
      - claim lease expired
      - No reconnect from shadow for {number} seconds
      - claim no longer recognized by the schedd
  - kind: communication
    what: Running jobs lost the connection between the shadow and the starter again and again.
    next: Look for a firewall or a NAT that drops idle connections. Check whether the schedd or the startd restarted.
    at_least: 5
    lines:
      - Can no longer talk to condor_starter
      - Lost connection to shadow
      - Connection to shadow may be lost
      - Attempt to reconnect failed
      - "locateStarter(): "
      - Failed to send job exit status to shadow
      - failed, waiting for job lease to expire
      - "killStarter(): Could not send command to startd"
  - kind: node-down
    what: The collector dropped many slots, because their hosts had stopped sending updates.
    next: Check that these hosts are up. Read their MasterLog and StartLog for failed updates to the collector.
    at_least: 10
    lines: ['Removing stale ad: "< slot*@{hosts}']
  - kind: node-drained
    what: The startd took a slot or a resource out of use, because that slot or resource is broken.
    next: Read the StartLog before that time, and clean up what the last job left.
    lines: [Marking * as broken, Failed to bind local resource]

  # ---- Jobs that do not end.
  - kind: unkillable
    what: A job's processes did not end when they were killed.
    lines:
      - is not responding to the request to hardkill its job
      - error killing process family
      - Failed to kill starter
      - Error sending signal* to starter
      - Send (softkill) signal failed twice
      - Zombie process has not been cleaned up
      - Deleting claim while starter is still alive
      - Failed to remove container
      - "cgroup*Device or resource busy"
  - kind: job-failure
    what: A job's folder could not be removed, so the disk may fill.
    next: Look in EXECUTE or SPOOL for the folder, and for a process or a mount that still uses it.
    lines:
      - Can't remove "*" as * giving up
      - Delete of execute directory * failed
      - Retry of directory delete * failed
      - Failed to remove execute directory
      - Failed to cleanup LV

  # ---- DAGMan.
  - kind: double-run
    what: DAGMan saw a job run or end again after the job had ended.
    next: Read the job's events in the DAG's nodes.log, and the ShadowLog at that time. Check the job's output.
    lines:
      - "BAD EVENT: job (*) executing, total end count != 0"
      - "BAD EVENT: job (*) ended, total end count != 1"
  - kind: double-run
    what: A job was started while it was already running.
    next: Read the SchedLog and the ShadowLog for this job, and check whether two shadows ran.
    lines:
      - "Trying to run job {job}, but already marked RUNNING"
      - another instance of DAGMan is currently running
  - kind: lost-job
    what: DAGMan's record of its jobs does not agree with the jobs' event log or with the queue.
    next: Check that the DAG's nodes.log is whole, is not on NFS, and is not shared. Run the DAG again from its rescue file.
    lines:
      - DAGMan lost track of node
      - "BAD EVENT: job "
      - because of bad event
      - failure* to read job log
      - unknown log error*
      - DAG semantics violated
      - DAGMan exiting due to error in log file
      - Fatal log file monitoring error
      - node for condor ID * not found
      - log file * has shrunk
      - job ID in userlog submit event * doesn't match
  - kind: undeliverable
    what: DAGMan could not submit a node's job.
    next: Read the output of condor_submit in dagman.out, and check that the schedd answers.
    lines:
      - Job submit try * failed
      - Job submit failed after
      - submit attempt failed
      - Failed to run condor_submit for node
      - "Failed to submit job "

  # ---- Jobs that do not start.
  - kind: loop
    what: Shadows failed again and again on one claim, until the schedd gave up the claim.
    next: Read the ShadowLog for these jobs, and the StarterLog of the slot.
    lines: ["has had {number} shadow exceptions, relinquishing"]
  - kind: undeliverable
    what: The schedd could not reach the execute hosts that it was matched with.
    next: Check that the submit host can connect to the address in the line. Look at firewalls, CCB and NETWORK_INTERFACE.
    lines:
      - Failed to send REQUEST_CLAIM to startd slot*@{hosts}
      - Failed to send REQUEST_CLAIM
      - Timed out requesting claim
      - Response problem from startd
      - Couldn't send * to startd at
  - kind: undeliverable
    what: Slots were matched, and no schedd came to claim them in time.
    next: Read the SchedLog at that time. Check that the submit host can connect to this host.
    lines: [match timed out]
  - kind: undeliverable
    what: Execute hosts refused many of the claims or the jobs that they were matched with.
    next: Read the StartLog for the reason. Compare START and the slot's resources with `condor_q -better-analyze`.
    at_least: 10
    lines:
      - Request was NOT accepted for claim slot*@{hosts}
      - Request was NOT accepted
      - Request to run on slot*@{hosts} * was REFUSED
      - Request to run on * was REFUSED
      - claiming protocol failed
      - Request to claim resource refused
      - Request to create dslot resource refused
      - preempting claim refused
      - Partitionable slot can't be split
      - Requirements check failed
      - Requirements not satisfied
      - can't find resource with ClaimId
      - can't find resource with capability
      - Not in claimed state, aborting
      - Refusing claim of pslot
      - Shadow pid * for job {job} exited with status 108
  - kind: undeliverable
    what: A job was matched, and its shadow or its starter could not be started.
    next: Read the lines just before, and check the SHADOW and STARTER programs on the host.
    lines:
      - "activateClaim(): Too many retries"
      - "spawnJobHandlerRaw: CreateProcess(*) failed"
      - exec_starter failed
      - exec_starter returned
      - Failed to start job for * relinquishing
      - Can't spawn local starter
      - No condor_shadow installed that supports
      - Failed to spawn starter
      - condor_starter -classad" did not produce any output
      - Create_Process problems!
      - Can't stat binary
  - kind: undeliverable
    what: A starter could not start its job.
    next: Read the StarterLog just before that line. Check EXECUTE, USER_JOB_WRAPPER and the container runtime on the host.
    lines:
      - Cannot find/execute USER_JOB_WRAPPER
      - Singularity enabled but setup failed
      - Singularity test failed
      - "couldn't create dir "
      - Failed to create s* directory
      - Failed to setup LVM filesystem
      - Failed to initialize JobInfoCommunicator
      - Failed to get job * from shadow
      - Unable to start job.
      - Failed to start *job, exiting
      - Failed to open some/all of the std files
      - "Create_Process(*) failed"
      - "Create_Process*: child failed"
      - "Failed to execute '"
      - Prepare job hook has failed
      - because of setup failure
      - Pre script failed
  - kind: undeliverable
    what: A remote grid resource did not take or run a job.
    next: Read the reason in the line, and the remote batch system's log.
    lines: ["_job_submit() failed: {reason}", "job submit failed: {reason}"]
  - kind: job-failure
    what: A job's files could not be transferred.
    next: Check the path or the URL in the line, its permissions, and the network between the two hosts.
    lines:
      - Could not initiate file transfer
      - Failed to transfer files
      - Transfer * files failure
      - Repeated attempts to transfer output failed
      - "FILETRANSFER:1:"
      - giving up waiting for file transfer
      - Staging of job files failed
      - failed to transfer files for job
  - kind: job-failure
    what: Many file transfers failed.
    next: Read the first of these lines for the path and the cause. A user's missing file gives these lines too.
    at_least: 10
    lines:
      - failed to send file(s)
      - failed to receive file*
      - File transfer failed
      - "ReliSock::put_file*fail*"
      - "ReliSock::get_file*fail*"
      - "ReliSock::put_file_with_permissions(): Failed to stat file"
  - kind: job-failure
    what: HTCondor put jobs on hold, for a reason other than a user's order or a policy.
    next: Read the reason, mend the cause, and release the jobs with condor_release.
    lines:
      - "Job {job} going into Hold state (code *): {reason}"
      - Putting job {job} on hold - {reason}
  - kind: job-failure
    what: Shadows or starters gave up on their jobs.
    next: Read the ShadowLog and the slot's StarterLog at that time. The line that starts with ERROR gives the reason.
    lines:
      - exited with *exception code
      - Shadow pid * for job {job} exited with status 4$
      - exited with unknown value
      - Starter pid {number} exited with status 4$
      - Starter pid {number} died on signal

  # ---- Connections. A few of these fail whenever a daemon restarts or a client hangs up.
  - kind: communication
    what: Daemons could not send their updates to the collector, so their hosts may be missing from the pool.
    next: Check that the collector runs, and that COLLECTOR_HOST and its port can be reached from these hosts.
    at_least: 5
    lines:
      - TCP connection to collector * failed
      - Failed to start non-blocking update
      - Failed to send *update to
      - Failed to send * update command to collector
      - Error sending update to collector
      - Can't send * to collector
      - Can't send * to View Collector
      - Unable to send UPDATE_COLLECTOR_AD
      - Skipping update to collector
      - Will avoid querying collector
      - Collector * blacklisted
  - kind: communication
    what: The schedd could not reach the negotiator.
    next: Check that the negotiator runs, and that `condor_status -negotiator` lists it.
    at_least: 6
    lines:
      - Can't find address for negotiator
      - Failed to send RESCHEDULE
      - Can't receive * from negotiator
      - Can't receive negotiation header
      - Can't receive * from manager
      - Can't send * to mgr
  - kind: communication
    what: Connections through the connection broker (CCB) failed.
    next: Check that the host in CCB_ADDRESS is up, and that one of the two hosts can connect to the other.
    at_least: 3
    lines:
      - "CCBListener: *fail*"
      - "CCBListener: no activity from CCB server"
      - "CCBClient: *fail*"
      - "CCBClient: no more CCB servers"
      - "CCBClient: deadline expired"
      - "CCB: rejecting request"
      - "CCB: *fail*"
  - kind: unresponsive
    what: The shared port daemon could not hand connections to a daemon, because that daemon was busy or gone.
    next: Read the log of the daemon that the line names. If that daemon was running, look at its load.
    at_least: 5
    lines:
      - "SharedPortServer:* failed to connect"
      - "SharedPortClient: *fail*"
  - kind: communication
    what: Connections to other daemons could not be made.
    next: Check that a daemon listens at the address in the line, and that no firewall is in the way.
    at_least: 5
    lines:
      - attempt to connect to <{hosts}:* failed
      - attempt to connect to * failed
      - "SECMAN:2003:"
      - "CEDAR:6001:"
      - Failed to connect to
      - Failed to send RELEASE_CLAIM
  - kind: unresponsive
    what: Daemons waited in vain for their peers' answers, and did nothing else in that time.
    next: Look at the load on the peer that the lines name, and at the network to that peer.
    at_least: 3
    lines:
      - "condor_read(): timeout reading"
      - "condor_read(): *read timeout"
      - "condor_write(): timed out writing"
      - Deadline expired after * waiting for
  - kind: communication
    what: Peers used many security sessions that a daemon no longer knew.
    next: A restart of the daemon explains a short burst. Otherwise, compare the clocks of the hosts.
    at_least: 20
    lines:
      - attempt to open invalid session
      - "DC_AUTHENTICATE: session * NOT FOUND"
      - Server rejected our session id
      - Failed to read resume session response
  - kind: communication
    what: Very many connections were closed by the other end before the work was done.
    next: Look at the peers that the lines name. Clients that give up are often a sign of a slow daemon.
    at_least: 50
    lines:
      - "condor_read()*: Socket closed"
      - "condor_write(): Socket closed"
      - condor_read() failed
      - condor_write() failed
      - "condor_read(): recv() returned"
      - "IO: Failed to read packet header"
      - "IO: EOF reading packet header"
      - Can't receive command request from
      - Failed to end classad message
      - "SECMAN: Error sending "
      - "DC_AUTHENTICATE* unable to receive"
      - "DC_AUTHENTICATE: unable to send session"
      - "SharedPortServer: failed to receive"
      - Failed to receive query on TCP
      - Failed to receive invalidation on
      - on Sock not followed by ClassAd
      - Error sending query response
      - Failed to receive end of message for
      - Error sending * to client
      - Failed to send done message to job query
      - "actOnJobs: *client"
      - Failed to send submitterName/eom
      - Failed to prefetch resource request lists
      - Can't read ClaimId
      - Can't read end_of_message
      - Failed to read Cla* aborting
      - i/o error result is
      - "RPC error: disconnected from shadow"
