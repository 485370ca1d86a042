# Grid Engine's `messages` files, from Sun's 6.0 to Open Cluster Scheduler 9. A `|` ties a template to the level, or to
# the start of the message. The first template that matches is taken.
# Grid Engine logs many of its own failures as mere warnings.
errors: '\|[EC]\||\|W\|(?:can''?t|cannot|could not|unable to|failed|error)\b'
jobs: '\b(?:job|ja-task|task \d+ of job) \(?"?(\d+(?:\.\d+)?)'
daemons: (?:sge_?)?(?:qmaster|execd|schedd|shadowd|shepherd|coshepherd)|sgemaster
harmless:
  # Requests that were refused because of their sender's mistake.
  - "|denied: job * does not exist"
  - "|denied: job * not found"
  - "|denied: job * may not be its own"
  - "|denied: * must be manager"
  - "|denied: * must be operator"
  - "|denied: * must be at least owner"
  - "|denied: host * submit host"
  - "|denied: host * admin host"
  - "|denied: *resource request"
  - "|denied: soft requests on consumables"
  - '|denied: * "*" does not exist'
  - "|denied: * is still referenced"
  - "|job rejected:"
  - "|rejected: change request"
  - "|rejected due to jsv_allowed_mod"
  - "|checkpointing denied"
  - '|E|* "*" already exists$'
  - '|job "*" task * does not exist'
  - '|job "*" task id range'
  - "|The job * of user(s) * does not exist"
  - "|There are no jobs registered"
  - "|There is no * registered for the following users"
  - "|invalid queue or job"
  - '|invalid queue "*"$'
  - '|unknown resource "*"'
  - "|invalid option argument"
  - "|job {number} can't modify running jobs"
  - "|job {number} dependency change would generate"
  - "|Can only specify * option with an array job"
  - "|This array job must have the same range"
  - "|the advance reservation * is invalid"
  - "|the job duration * advance reservation"
  - "|*jobs are allowed per user"
  - " is not a job array"
  - " - you have no permission to"
  - " - you do not have the necessary privileges"
  - " requires manager privileges"
  # A job ended or was deleted while an order or a message about it was on its way.
  - "|unable to find job * from the scheduler order"
  - "|unable to find job * from the ticket order"
  - "|ack event for unknown job"
  - "|ack event for unknown task"
  - "|got resend signal timer event for unknown array task"
  - "|acknowledge for unknown job"
  - "|removing unreferenced job * without job report from ptf"
  - "|could not find job report for job * contained in job usage from ptf"
  - "|job * pid * setpriority failure: No such process"
  - "|resources no longer available for start of job"
  - "|unable to start job {number} before cleanup on host"
  # The job asked to run again (25), or to be put in error (30). Status 24 is a migration.
  - shepherd of job * exited with exit status = 24$
  - shepherd of job * exited with exit status = 25$
  - shepherd of job * exited with exit status = 30$
  - "|shepherd exited with exit status 25"
  - "|shepherd exited with exit status 30"
  - "|exit_status of * = 99$"
  - "|exit_status of * = 100$"
  - "|master task of job * failed - killing job"
  - "|tightly integrated parallel task * failed - killing job"
  # A client went away.
  - 'commlib error: got * (closing "*/qstat/'
  - 'commlib error: got * (closing "*/qsub/'
  - 'commlib error: got * (closing "*/qrsh/'
  - 'commlib error: got * (closing "*/qlogin/'
  - 'commlib error: got * (closing "*/qsh/'
  - 'commlib error: got * (closing "*/qhost/'
  - 'commlib error: got * (closing "*/qconf/'
  - 'commlib error: got * (closing "*/qdel/'
  - 'commlib error: got * (closing "*/qmod/'
  - 'commlib error: got * (closing "*/qalter/'
  - 'commlib error: got * (closing "*/qmon/'
  - 'commlib error: got * (closing "*/drmaa/'
  - 'commlib error: got * (closing "*/qping/'
  - "|no event client known with id"
  - event client (qsub:{number}) on host
  - event client (drmaa:{number}) on host
  # A new cluster, and a master that is stopping.
  - "|adding host template to exechost_list"
  - "|adding host global to exechost_list"
  - "|can't open * sequence number file * guessing next number"
  - "|do not accept new event clients. Qmaster is going down"

signs:
  # Crashes.
  - kind: crash
    what: The {daemon} daemon crashed.
    daemon: shepherd
    next: Read the file `trace` in the job's folder under active_jobs on that host. Look for a core dump.
    lines:
      - shepherd of job {job} died through signal (core dumped)
      - shepherd of job {job} died through signal *= 4$
      - shepherd of job {job} died through signal *= 6$
      - shepherd of job {job} died through signal *= 7$
      - shepherd of job {job} died through signal *= 8$
      - shepherd of job {job} died through signal *= 11$
  - kind: cannot-start
    what: The {daemon} daemon could not set up its connections, and gave up.
    next: Check that the port is free, that no other copy runs, and that the host's name and address agree.
    lines:
      - abort qmaster startup due to communication errors
      - abort qmaster registration due to communication errors
      - "communication error for * running on port {number}: {reason}"
      - "commlib error: can't bind socket"
      - could not get environment variable * or service
  - kind: crash
    what: The {daemon} daemon aborted.
    lines:
      - "|C|!!!!{reason}"
      - "|C|*got NULL element for"
      - "|C|*wrong type for field"
      - "|C|* abort"
      - "|C|abort"
      - "|C|*malloc"
      - "|C|*out of memory"

  # Daemons that cannot start.
  - kind: cannot-start
    what: The daemon did not start, because another copy seems to be running.
    next: Look for the other copy. If there is none, check `act_qmaster` and the file `lock` in the spool folder.
    lines:
      - found running qmaster on host
      - found running shadowd with pid
      - qmaster on host * is still running - terminating
      - Unable to create lock file. Found existing one
  - kind: cannot-start
    what: The {daemon} daemon could not start.
    lines:
      - "|C|setup failed"
      - "|C|can't switch to a*min_user"
      - "|C|can't switch user"
      - "|C|can't get configuration*qmaster - terminating"
      - "|C|can't write manager list"
      - "|C|can't write operator list"
      - "|C|could not start priority translation facility"
      - "|C|*fork() failed while daemonizing: {reason}"
      - "|C|cannot redirect"
      - "|C|can't redirect file descriptor"
      - "|C|cannot resolve name of bootstrap file"
      - "|C|cannot read attribute * from bootstrap file"
      - "|C|can't read qmaster_spool_dir"
      - "|C|can't change to {reason}"
      - "|C|can't create directory {reason}"
      - "|C|getting initial admin user info failed"
      - "|C|fopen(*) failed: {reason}"
      - "|C|CA* doesn't exist"
      - "|daemonize error: {reason}"
      - "|can't start qmaster"
      - "|global configuration not defined"

  # Resources. These come before the failures of jobs, because they say more.
  - kind: out-of-resources
    what: A file system was full.
    lines: [No space left on device]
  - kind: out-of-resources
    what: A daemon ran out of file descriptors or connections.
    next: Raise the daemon's limit of open files, and look for clients that keep connections open.
    lines:
      - Too many open files
      - max. connection count reached
      - cannot register event client. Only
  - kind: out-of-resources
    what: A daemon could not get memory, or could not start a process.
    lines:
      - Cannot allocate memory
      - "|E|*malloc* failure"
      - "|E|malloc(*) failed"
      - "|E|out of memory"
      - "|not enough memory for"
      - "fork failed: {reason}"
      - can't fork process to start
      - can't create thread
  - kind: out-of-resources
    what: A file system was broken, or could not be written.
    next: Check the mounts of the spool folder and of the users' folders on these hosts.
    lines:
      - Stale file handle
      - Stale NFS file handle
      - Read-only file system
      - Input/output error
  - kind: out-of-resources
    what: A host had no free group id for a job.
    next: Widen `gid_range` in the cluster's configuration.
    lines: [find an unused add_grp_id]

  # The master's state.
  - kind: accounting
    what: The master could not write its accounting or reporting file.
    next: Check the owner and the free space of the cell's folder `common`.
    lines:
      - '|error * file "*/accounting'
      - '|error * file "*/reporting'
  - kind: lost-job
    what: The master could not read or write its spool.
    next: Check the spool's disk and owner. With Berkeley DB, stop the master, copy the spool, and run `db_verify`.
    lines:
      - "|E|*berkeley d*"
      - "|E|couldn't * database environment"
      - "|database directory * doesn't exist"
      - Corrupted database detected
      - DB_RUNRECOVERY
      - "|error starting a transaction"
      - "|error ending a transaction"
      - "|cannot open new transaction"
      - "|cannot close transaction"
      - "|aborting transaction (rollback)"
      - transaction function of rule * failed
      - in spooling context * failed writing an object
      - "|startup of rule * in context * failed"
      - Spooling framework failed
      - job {job} was rejected *cause it c*n't be written
      - "|can't create * sequence number file"
      - "|can't read * sequence number in file"
      - "|E|error reading in file"
      - "|E|error reading file"
      - "|E|error parsing * file"
      - "|E|*unrecognized characters after the attribute values"
      - "|wrong cull version"
      - "|error in init_packbuffer"
  - kind: lost-job
    what: The master dropped jobs that it could no longer place.
    lines:
      - "|transfer*ing job {job} has an invalid gdi list"
      - "*ing job {job} doesn't exist* deleting"
      - "|removing reference to no longer existing job {job}"
      - "|can't find queue * referenced in job {job}"
  - kind: double-run
    what: A job was ordered to start twice. The master refused, but its view and the scheduler's differ.
    tested_by: no-hung-listener
    lines: ["scheduler tries to schedule job {job} twice"]
  - kind: double-run
    what: Hosts ran jobs that the master did not expect there. The jobs may have run in two places.
    lines:
      - execd@{hosts} reports running job ({job}/* not supposed to be there
      - execd {hosts} reports exiting job ({job}/* that was supposed to be in queue
  - kind: job-failure
    what: The master and the hosts disagreed about the state of jobs.
    lines:
      - execd {hosts} reports running state for job ({job}/
      - execd {hosts} reports unknown job ({job}/
      - received JOB_EXIT for job {job} which is NOT running
      - JEXITING report for job {job}
      - ja-task "{job}" is unknown - reporting it to qmaster
      - job {job} failed on host {hosts} *in recognizing job
      - "writing job finish information: can't locate queue"

  # A master that is overloaded or silent.
  - kind: unresponsive
    what: The scheduler did not answer the master in time, so no jobs were started.
    next: Look at the load on the master's host and at the number of waiting jobs. Turn `schedd_job_info` off.
    lines:
      - acknowledge timeout after {seconds} seconds for event client (sched*
      - removing event client (sched*
      - '|event client "scheduler" * reregistered - it will need a total update'
      - "|no scheduler registered at qmaster"
      - "|Can not get job info messages, scheduler is not available"
  - kind: unresponsive
    what: Clients did not take the master's events in time, and were dropped.
    at_least: 5
    lines:
      - removing event client * on host "{hosts}" after acknowledge timeout
      - event client * reregistered - it will need a total update
  - kind: unresponsive
    what: Requests to the master timed out.
    lines:
      - failed receiving gdi request
      - got syncron message receive timeout
      - "|GDI multi request failed"
      - "|unable to send gdi request"
  - kind: unresponsive
    what: The scheduler's copy of the master's data was out of date.
    at_least: 10
    lines:
      - "|could not find job * in master list"
      - "|could not find task * in job"
      - "|unable to find task {number} of job"
      - "|callback function for event"
      - "|highest event number is"
      - "|smallest event number"
      - "|got events with not increasing numbers"
      - "|scheduler tried to remove"
      - "|not enough (*) free slots in queue"
      - "|debiting * would exceed"
  - kind: unresponsive
    what: The master's heartbeat failed, or another master took over.
    next: Check the file system of the master's spool, and read the messages of the shadow daemons.
    lines:
      - act_qmaster file has been changed by another qmaster
      - "|got timeout error while * heartbeat file"
      - "|E|*heartbeat file"
      - "|can't read act_qmaster file"
      - "|starting program: *sge_qmaster"
      - "|failed to lock qmaster"
  - kind: unresponsive
    what: Looking up the names of hosts was slow.
    next: Check the name servers, or put the cluster's hosts in /etc/hosts.
    longer_than_s: 10
    lines: ["|gethostby* took {seconds} seconds"]

  # Hosts.
  - kind: node-down
    what: The master had not heard from hosts for too long.
    lines:
      - got max. unheard timeout for target "execd" on host "{hosts}"
    ends: ["execd on {hosts} registered"]
  - kind: node-down
    what: The master lost its connection to hosts.
    lines:
      - 'commlib error: got * (closing "{hosts}/execd/'
      - "|no execd known on host {hosts}"
      - '|can''t notify exec host "{hosts}" of new conf'
  - kind: node-drained
    what: Queues went into the error state, and took no more jobs.
    next: Run `qstat -f -explain E`. Mend the cause, and clear the state with `qmod -cq`.
    is_an_effect: true
    lines:
      - marked QERROR as result of job {job}'s failure at host {hosts}
      - marked QERROR as result of job {job}'s failure
      - '|queue "*@{hosts}" is marked QERROR'
  - kind: undeliverable
    what: The master could not deliver jobs to their hosts.
    lines:
      - failed to deliver job {job} to queue "*@{hosts}"
      - can't send job "{job}" to host "{hosts}"
      - failed starting job {job} - probably hostname resolving problem
      - "|failed delivering job {job}"
      - "|failed to deliver job {job}"
  - kind: unkillable
    what: Jobs could not be signalled or deleted.
    lines:
      - unable to sync state with remote execd for the deletion of job "{job}
      - error writing file * for signal transfer to shepherd
      - can't update remote queue state
  - kind: unkillable
    what: Signals could not be passed to jobs, again and again.
    at_least: 10
    lines: ["|failed to deliver signal {number} to job {job}"]
  - kind: unkillable
    what: Jobs stayed in the master's lists long after their time limit.
    longer_than_s: 600
    lines: ["|job {job} should have finished since {seconds}s"]

  # Connections.
  - kind: communication
    what: Many requests named hosts that could not be looked up.
    at_least: 10
    lines: ['|can''t resolve hostname "{hosts}"']
  - kind: communication
    what: Names of hosts could not be looked up, or did not match their addresses.
    next: Run `gethostbyname -all` and `gethostbyaddr -all` from utilbin on both hosts. Check `host_aliases`.
    lines:
      - "|E|*can't resolve host"
      - "|E|*can't resolve * address"
      - client IP resolved to host name
      - server host resolves
      - IP based host name resolving
      - local host name error
      - "|got load report of unknown exec host"
  - kind: communication
    what: Two daemons claimed the same name.
    next: Look for a second execd on that host, or for two hosts with one name.
    lines: [endpoint is not unique, endpoint not unique]
  - kind: communication
    what: Daemons could not reach the master.
    lines:
      - 'commlib error: got * (closing "*/qmaster/'
      - "commlib error: got select error ({reason})"
      - "commlib error: can't connect to service"
      - "commlib error: got connect timeout"
      - "|can't register at *qmaster*: {reason}"
      - "|can't get configuration from qmaster"
      - "|getting configuration: {reason}"
      - unable to contact qmaster
      - unable to send message to qmaster
      - error opening new connection to qmaster
      - "communication error for * using connect port {number}: {reason}"
    ends: ["|registered at qmaster host", "|Reconnected to qmaster"]
  - kind: communication
    what: A connection was refused because of its credentials.
    lines:
      - "commlib error: access denied"
      - "commlib error: ssl"
      - does not match *credentials for connection
      - rejected because authentication failed
      - "|E|*munge"
  - kind: communication
    what: Programs of different versions could not understand each other.
    lines:
      - "denied: client ({hosts}/* GDI version"
      - "|error unpacking gdi request"
      - "|Failed in cull_unpack"
      - "|unpacking * from job execution message"
  - kind: communication
    what: Many connections broke.
    at_least: 20
    lines:
      - "commlib error: got read error"
      - "commlib error: got read timeout"
      - "commlib error: got send error"
      - "commlib error: got send timeout"
      - "commlib error: got pipe error"
      - "commlib error: can't read general message size header"
      - "|can't send asynchronous message to commproc"
      - "|can't send response for this message id"

  # Jobs that fail for reasons that are not their own.
  - kind: job-failure
    what: A prolog, an epilog or the script of a parallel environment failed.
    next: Run that script by hand on the host, as the job's user.
    lines:
      - "job {job} failed on host {hosts} *in prolog because: {reason}"
      - "job {job} failed on host {hosts} *in epilog because: {reason}"
      - "job {job} failed on host {hosts} *in pestart because: {reason}"
      - "job {job} failed on host {hosts} *in pestop because: {reason}"
      - shepherd of job {job} exited with exit status = 8$
      - shepherd of job {job} exited with exit status = 10$
      - shepherd of job {job} exited with exit status = 13$
      - shepherd of job {job} exited with exit status = 15$
  - kind: job-failure
    what: Many jobs could not open their files, their shell or their working folder.
    next: Check whether the jobs belong to one user. If they do not, check the mounts on these hosts.
    at_least: 10
    lines:
      - "job {job} failed on host {hosts} *opening input/output file because: {reason}"
      - "job {job} failed on host {hosts} *changing into working directory because: {reason}"
      - "job {job} failed on host {hosts} *searching requested shell because: {reason}"
      - shepherd of job {job} exited with exit status = 26$
      - shepherd of job {job} exited with exit status = 27$
      - shepherd of job {job} exited with exit status = 28$
      - "|E|* can't chdir to"
      - "|E|* can't open output file"
      - "|E|* can't open * as dummy input file"
      - "|E|* can't stat() * as std"
      - "|E|* unable to find shell"
  - kind: job-failure
    what: The shepherds of jobs ended without saying how the jobs ended.
    next: Check whether the host was restarted or short of memory, and whether its spool folder can be written.
    lines:
      - "job {job} failed on host {hosts} *before writing exit_status because: {reason}"
      - "job {job} failed on host {hosts} *through signal because: {reason}"
      - "job {job} failed on host {hosts} *shepherd returned error because: {reason}"
      - "job {job} failed on host {hosts} *can't read usage file"
      - shepherd of job {job} died through signal
      - abnormal termination of shepherd for job {job}
      - "|shepherd died through signal"
      - '|no "pid" file for shepherd'
      - shepherd for job * and is not alive
  - kind: job-failure
    what: Hosts could not start jobs, or could not clean up after them.
    lines:
      - "job {job} failed on host {hosts} *before * because: {reason}"
      - "job {job} failed on host {hosts} *adding supplementary group because: {reason}"
      - "job {job} failed on host {hosts} *found unexpected error file because: {reason}"
      - "job {job} failed on host {hosts} *invalid execution state because: {reason}"
      - "job {job} failed on host {hosts} *AFS setup because: {reason}"
      - "job {job} failed on host {hosts} *checking configured daemons because: {reason}"
      - 'can''t start job "{job}": {reason}'
      - 'problems after job start "{job}": {reason}'
      - shepherd of job {job} exited with exit status
      - unable to start shepherd process
      - "|no free queue for job {job}"
      - "|received task belongs to job {job} but"
      - "|invalid user name"
      - "|missing home directory for user"
  - kind: job-failure
    what: The files that a host keeps for its jobs were missing.
    next: Check the host's spool folder, and whether a program cleans it.
    is_an_effect: true
    lines:
      - "|can't open usage file * for job {job}"
      - "|can't read usage file for job {job}"
      - "|can't open pid file * for job {job}"
      - "|can't read pid file * of shepherd"
      - "|can't read pid from pid file"
      - "|can't read config file for job {job}"
      - "|can't read error file for job {job}"
      - "|can't find directory * for reaping job {job}"
      - "|can't find active jobs directory * for reaping job {job}"
      - "|can't open file *active_jobs/"
      - "|failed opening addgrpid file * of job {job}"
      - "|found active job directory * while missing job directory"
      - "|missing job * in job report"
      - "|shepherd exited with exit status"
      - "|E|*exit_status of * = {nonzero}"
  - kind: job-failure
    what: Many temporary folders of jobs could not be removed.
    at_least: 10
    lines:
      - "|recursive rmdir("
      - "|can't remove directory"
      - "|can't chown file or directory"

  # Settings.
  - kind: configuration
    what: A load sensor failed.
    lines:
      - "|load sensor died through signal"
      - "|load sensor exited with exit status = {nonzero}"
      - "|Format error from loadsensor"
      - "|can't get load values"
  - kind: configuration
    what: Mail could not be sent.
    lines:
      - "|mailer exited with exit status = {nonzero}"
      - "|mailer died through signal"
      - "|mailer had timeout"
      - "|exec of mailer * failed"
  - kind: configuration
    what: The script that verifies new jobs failed.
    lines:
      - "|JSV stderr: {reason}"
      - got no response from JSV script
      - "|E|*JSV process"
  - kind: configuration
    what: A setting cannot be used.
    lines:
      - is not a valid time value for
      - "|invalid load formula"
      - no scheduler configuration available
      - "|Error {number} merging configuration"
      - "|no such complex attribute for threshold"
      - "|queue * is referencing unknown host"
      - "|no matching parallel environment"
      - failed parsing allocation rule
  - kind: configuration
    what: The clock of the master's host was put back.
    next: Check how the host's clock is kept.
    longer_than_s: 60
    lines: ["|system clock has been put back ({seconds} seconds)"]
