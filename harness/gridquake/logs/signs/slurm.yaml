# The signs in the logs of slurmctld, slurmd, slurmstepd and slurmdbd, from release 14 on. The first match wins.
errors: '(?:^|[\]:] +)(?:error|fatal|emerg): '
jobs: '\b(?:JobI[dD]|StepId)=(\d+(?:[_+]\d+)?)|\[(\d+)\.(?:batch|extern|interactive|\d{1,5})\] |\b(?:[Jj]ob|JOB|STEP) (\d+(?:[_+]\d+)?)\b'
daemons: slurm(?:ctld|d|dbd|stepd|scriptd|restd)?|munged?|sackd
harmless:
  # The first start of a daemon finds no saved state.
  - "error: Could not open * state file *: No such file or directory$"
  - "error: NOTE: Trying backup *state save file"
  - "error: Domain socket directory *: No such file or directory$"
  - "error: xcpuinfo_hwloc_topo_load: failed (load will be required after read failures)"
  # A user asks for more than the user's account allows.
  - "error: This association * does not have access to qos"
  # Remarks that every start of a working daemon may make.
  - "error: Configured MailProg is invalid"
  - "error: Database settings not recommended values"
  - "error: High latency for {number} calls to gettimeofday"
  - "error: chdir(/var/log*): Permission denied"
  - "error: Ignoring obsolete * option"
  - 'error: The option "*" is defunct, please remove it'
  - "error: * option is obsolete, please remove it"
  - "error: WARNING: We will use a much slower algorithm with proctrack/pgid"
  - "error: WARNING: Even though we are collecting accounting information"
  - "error: MessageTimeout is too high for effective fault-tolerance"
  - "error: Job accounting information gathered, but not stored"
  - "error: *cannot set my name to"
  - "error: Not running as root. Can't drop supplementary groups"
  - "error: Partition * differs from slurm.conf"
  - "error: Node * Weight(*) differ from slurm.conf"
  - "error: Node * Features(*) differ from slurm.conf"
  - "error: Unable to remove pidfile"
  - "error: *mpi/pmix*: can not load PMIx library"
  - "error: Couldn't load specified plugin name for mpi/pmix*: Plugin init() callback failed"
  - "error: MPI: Cannot create context for mpi/pmix"
  - The prior error message regarding an undefined 'wsrep_on' variable is innocuous
  - "error: mysql_query failed: {number} Unknown system variable 'wsrep_on'"
  # A user's job is cancelled, fails, or passes its own limits.
  - "error: *** * CANCELLED AT *:{number} ***$"
  - "error: *** * CANCELLED AT * DUE TO TIME LIMIT"
  - "error: *** * CANCELLED AT * DUE TO PREEMPTION"
  - "error: *** * CANCELLED AT * DUE TO JOB REQUEUE"
  - "error: *** * CANCELLED AT * DUE TO SIGNAL"
  - "error: *** * CANCELLED AT * DUE TO TASK FAILURE"
  - "error: *** * FAILED (non-zero exit code or other failure mode)"
  - "error: *** REASON:"
  - "error: Detected {number} oom*kill event*"
  - "error: Exceeded job memory limit"
  - "error: Exceeded step memory limit"
  - "error: * exceeded memory limit (*), being killed"
  - "error: * exceeded virtual memory limit (*), being killed"
  - "error: execve(): *: No such file or directory$"
  - "error: execve(): *: Permission denied$"
  - "error: execve(): *: Exec format error$"
  - "error: execve(): bad interpreter"
  - "error: --task-prolog failed"
  - "error: --task-epilog failed"
  - "error: * task {number}: Segmentation fault"
  - "error: Job {number} already killed, do not launch"
  - "error: get_exit_code task {number} died by signal"
  - "error: Can't propagate RLIMIT_* from submit host"
  # A user asks for something that is wrong or not allowed.
  - "error: Security violation* JOB_CANCEL RPC"
  - "error: Security violation* REQUEST_KILL_JOB RPC"
  - "error: Security violation* JOB_UPDATE RPC"
  - "error: Security violation* REQUEST_TOP_JOB"
  - "error: SECURITY VIOLATION: Attempt to suspend job"
  - "error: *Attempt to modify * for JobId="
  - "error: *Attempt to modify * for job"
  - "error: *Attempt to change * for JobId="
  - "error: *Attempt to change * for job"
  - "error: Invalid qos ("
  - "error: *invalid wckey '*' for user"
  - "error: Job didn't specify wckey"
  - "error: update_node: node * does not exist"
  - "error: job_str_signal*: invalid job id"
  - "error: *Attempt to add contiguous for"
  - "error: *Not super user: ignore"
  - "error: *Not operator user: ignore"
  - "error: *request to shrink * denied by configuration"
  - "error: *Invalid node list for update of"
  - "error: *Failed to create job: *mcs"
  - "error: *batch job cannot run without an environment"
  - "error: *Invalid extra constraints"
  - "error: *trying to set * to an erroneous value"
  - "error: *license request on non-leader job"
  - "error: *scrontab is disabled on this cluster"
  - "error: *attempt to retrieve a token for a different user"
  - "error: *rejecting token lifespan"
  - "error: *can't be delete because it's"
  - "error: *Can't delete non-dynamic node"
  - "error: *Bad node list in REBOOT_NODES request"
  - "error: *Can't find nodes requested in REBOOT_NODES request"
  - "error: set * request from non-super user"
  - "error: Use of --slurmd-debug is allowed only for"
  - "error: *stat_pid for invalid job_id"
  - "error: *stat_jobacct for invalid job_id"
  - "error: *stat_jobacct from uid * owned by uid"
  - "error: *stat_pid from uid * owned by uid"
  - "error: *environment variable * is too long"
  - "error: CONN:{number} Request didn't affect anything"
  # A client, such as srun or squeue, has gone away before the answer.
  - "error: * slurm_bufs_sendto(msg_type=SRUN_*) failed"
  - "error: Failed to send MESSAGE_TASK_EXIT"
  - "error: Job allocate response msg send failure"
  - "error: eio_handle_mainloop: Abandoning IO"
  - "error: *unable to send return code to address:port=*: Transport endpoint is not connected$"
  - "error: *read window size error"
  # Two threads clean up after the same job.
  - "error: rmdir(*): No such file or directory$"
  - "error: Unable to unlink domain socket *: No such file or directory$"
  - "error: stepd_connect to * failed: No such file or directory$"
  - "error: *_is_a_lwp*: No such"
  - "error: *_get_pss*/proc/{number}/smaps"
  - "error: *Tgid: string not found for pid"
  - "error: *write pid * to *cgroup.procs failed: No such process$"

signs:
  # A daemon crashes.
  - kind: crash
    what: The {daemon} daemon met an error that it cannot survive, and ended.
    next: >-
      Read the daemon's last lines before that time. Check the host's memory and the daemon's limits on threads and
      files.
    lines:
      - "fatal: *pthread_*"
      - "fatal: *malloc failed"
      - "fatal: *Assertion (*) failed"
      - "error: *Assertion (*) failed"
      - "error: *xmalloc*: malloc failed"
  - kind: crash
    what: The {daemon} daemon crashed.
    daemon: slurmctld
    next: Look for the core dump with `coredumpctl list`, and get its backtrace. Read the daemon's last lines.
    lines:
      # The kernel names the thread that crashed.
      - "srvcn[{number}]: segfault at"
      - "bckfl[{number}]: segfault at"
      - "rpcmgr[{number}]: segfault at"
      - "sched_agent[{number}]: segfault at"
  - kind: crash
    what: The {daemon} daemon ended, because its database had failed.
    daemon: slurmdbd
    next: Read the database's own log. Check its disk, `innodb_lock_wait_timeout` and `innodb_buffer_pool_size`.
    lines:
      - "fatal: *mysql gave {reason} as an error"
      - "fatal: *unable to resolve deadlock"
  - kind: job-failure
    what: The kernel killed a job's slurmstepd, because the job had used all its memory.
    next: Check that the job has ended on that node. Give such jobs more memory.
    lines:
      - "Memory cgroup out of memory: Kill* process {number} (slurmstepd)"
  - kind: job-failure
    what: A job's slurmstepd went away before the job had started.
    daemon: slurmd
    next: >-
      Look in the node's journal for a crash of slurmstepd. After an upgrade, restart slurmd, so that both have one
      version.
    lines:
      - "error: Can not read return code from slurmstepd"
      - "error: slurmstepd failed to send return code"
      - "error: _send_slurmstepd_init failed"
      - "error: exec of slurmstepd failed: {reason}"
      - "error: slurmstepd return code {reason}"
      - "error: Unable to init slurmstepd"

  # A daemon cannot start. The reader makes a crash of a `fatal:` line from a daemon that was working.
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because another process has its port.
    next: Find that process with `ss -ltnp`. It is often an older copy of the same daemon.
    lines:
      - "fatal: *Address already in use"
      - "error: Unable to bind listen port"
      - "error: Error binding slurm stream socket: Address already in use"
      - "fatal: *Existing slurmctld process likely already is listening"
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because its saved state is from another cluster.
    next: >-
      Compare ClusterName in slurm.conf with the file `clustername` in StateSaveLocation, and with `sacctmgr show
      cluster`.
    lines:
      - "fatal: CLUSTER NAME MISMATCH"
      - "fatal: CLUSTER ID MISMATCH"
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because it cannot use its saved state.
    next: >-
      Copy StateSaveLocation first. Check its free space, and which release wrote it. The option `-i` drops what
      cannot be read.
    lines:
      - "fatal: {reason}, start with '-i'"
      - "fatal: {reason}, Clean start required"
      - "fatal: *Check file system serving StateSaveLocation"
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because it cannot use one of its files or folders.
    next: Check that the path exists, and that its owner and mode suit SlurmUser.
    lines:
      - "fatal: Incorrect permissions on state save loc: {reason}"
      - "fatal: mkdir({reason}): "
      - "fatal: *slurmdbd.conf file {reason}"
      - "fatal: *slurmdbd.conf not owned by {reason}"
      - "fatal: *Unable to open logfile {reason}"
      - "error: Unable to initialize slurmd spooldir"
      - "error: SlurmdSpoolDir {reason}"
      - "error: Unable to initialize slurmd conf-cache dir"
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because it cannot use the accounting database.
    next: >-
      Check that slurmdbd and its database are up, and that `sacctmgr show cluster` lists this cluster. Upgrade
      slurmdbd first.
    lines:
      - "fatal: You are running with a database but {reason}"
      - "fatal: You need to add this cluster to accounting"
      - "fatal: slurmdbd and/or database must be up"
      - "fatal: It appears you don't have any association data"
      - "fatal: Database schema is too old"
      - "fatal: Unable to initialize * accounting storage plugin"
      - "fatal: Problem getting cache of data"
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because it cannot load a plugin.
    next: Check that the plugin is in PluginDir, is from the same release as the daemon, and has its libraries (`ldd`).
    lines:
      - "fatal: Can't find plugin for {reason}"
      - "fatal: failed to initialize {reason}"
      - "fatal: Unable to initialize {reason}"
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because this host's name is not in the configuration.
    next: Compare the output of `hostname -s` with NodeName, SlurmctldHost or DbdHost.
    lines:
      - "fatal: Unable to determine this slurmd's NodeName"
      - This host (*) not a valid controller
      - This host (*) not valid controller
      - "fatal: This host not configured to run SlurmDBD"
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because it cannot get or read its configuration.
    next: >-
      Read the errors just before this line. Without a local slurm.conf, check `--conf-server` or the DNS SRV record.
    lines:
      - "fatal: Unable to process configuration file"
      - "fatal: Could not establish a configuration source"
      - "fatal: Could not open/read/parse {reason}"
  - kind: cannot-start
    what: The {daemon} daemon cannot start, because a device in gres.conf is missing.
    daemon: slurmd
    next: Check that the device's driver is loaded before slurmd starts.
    lines:
      - "fatal: can't stat gres.conf file {reason}"
  - kind: cannot-start
    what: The {daemon} daemon gave up, and cannot start.
    next: Read the errors just before this line. To see more, run the daemon in the foreground with `-D -vvv`.
    lines:
      - "fatal: {reason}"
      - "error: slurmd initialization failed"
  - kind: cannot-start
    what: The {daemon} daemon exited with an error.
    daemon: slurmctld
    is_an_effect: true
    next: Read the daemon's own log just before that time. To see more, run the daemon in the foreground.
    lines: [Failed to start Slurm controller, Dependency failed for Slurm controller]
  - kind: cannot-start
    what: The {daemon} daemon exited with an error.
    daemon: slurmd
    is_an_effect: true
    next: Read the daemon's own log just before that time. To see more, run the daemon in the foreground.
    lines: [Failed to start Slurm node, Dependency failed for Slurm node]
  - kind: cannot-start
    what: The {daemon} daemon exited with an error.
    daemon: slurmdbd
    is_an_effect: true
    next: Read the daemon's own log just before that time. To see more, run the daemon in the foreground.
    lines: [Failed to start Slurm DBD, Dependency failed for Slurm DBD]
  - kind: cannot-start
    what: The munged daemon cannot start, so Slurm on that host cannot authenticate.
    daemon: munged
    next: Check the owner and the mode of the key, and of the folders for munge's log and socket.
    lines:
      - "munged: Error: {reason}"

  # The controller's state.
  - kind: lost-job
    what: The controller could not read all its saved state, so jobs may be lost.
    daemon: slurmctld
    next: Copy StateSaveLocation before the controller writes it again. Compare `squeue` with `sacct`.
    lines:
      - "error: Could not open * state file {reason}"
      - "error: Incomplete job record"
      - "error: Incomplete job state save file"
      - "error: Incomplete * checkpoint file"
      - "error: Invalid job data checkpoint file"
      - "error: Can not recover {reason}"
      - "error: *failed to load job from state"
      - "error: Unable to recover slurm state"
      - "error: Script for * lost, state set to FAILED"
      - "error: Could not open script file for"
      - "error: Could not open environment file for"
      - "error: *Bad environment file"
      - "error: * lacks environment"
      - "error: *Invalid data for JobId="
      - "error: *duplicate job state record found"
      - "error: *No more node data will be processed"
  - kind: lost-job
    what: Nodes ran jobs that the controller does not know.
    daemon: slurmctld
    next: Check whether the controller lost its saved state, or whether the nodes were cut off for a long time.
    lines:
      - "error: Orphan * reported on node {hosts}"
      - Killing orphan batch
  - kind: out-of-resources
    what: The controller cannot save its state. A restart now would lose jobs.
    daemon: slurmctld
    next: Check the free space, the inodes, the mount and the owner of StateSaveLocation. Mend that before any restart.
    lines:
      - "error: Can't save state, {reason}"
      - "error: Error writing file {reason}"
      - "error: Error creating file {reason}"
      - "error: *can not save state"
      - "error: fsync() error writing {reason}"
      - "error: *heartbeat file creation failed"
      - "error: *heartbeat write failed"
      - "error: mkdir(*/hash.{reason}"
      - I/O error writing script/environment to file
  - kind: out-of-resources
    what: The controller's table of jobs is full, so the controller refuses new jobs.
    daemon: slurmctld
    next: Find the user with the most jobs. Raise MaxJobCount, lower MinJobAge, or set MaxSubmitJobs.
    lines:
      - MaxJobCount limit * reached
      - "_slurm_rpc_submit_batch_job: Resource temporarily unavailable"
      - "error: *job_count exceeds *limit"
      - "error: We have exhausted our supply of valid job id values"
  - kind: configuration
    what: The controller's counts of used resources went wrong. Jobs may wait for resources that are free.
    daemon: slurmctld
    next: >-
      Compare `scontrol show node` and `scontrol show assoc_mgr` with the running jobs. A restart of slurmctld counts
      afresh.
    lines:
      - "error: * node {hosts} *underflow"
      - "error: * node {hosts} memory is *allocated"
      - "error: * underflow"
      - "error: *sync loop not progressing"

  # A job runs twice.
  - kind: double-run
    what: Two controllers may be acting as the primary.
    daemon: slurmctld
    next: Run `scontrol ping`, and stop one controller. Check that both use the same StateSaveLocation.
    lines:
      - Two primary slurmctld daemons might currently be active
      - two slurmctld running in primary mode
      - "error: *failed to notify parent, may have two processes running now"
  - kind: double-run
    what: A node still ran a job that the controller had taken away from it. The job may have run twice.
    daemon: slurmctld
    next: Compare the slurmd logs of the job's old and new nodes. Check whether the two runs damaged the job's output.
    lines:
      - "error: Batch completion for * sent from wrong node ({hosts} rather than"
      - "error: Registered * on wrong node {hosts}"
      - "error: Registered PENDING * on node {hosts}"
      - "error: Registered PENDING * on {hosts}"
      - "error: *is non-running slurmctld and slurmd out of sync"
      - origin doesn't think that * should be running on sibling
  - kind: node-drained
    what: A node was told to start a job that it was running already. The node refused, and Slurm drained the node.
    next: Check whether the job's first run is still on the node, and why the controller did not hear of its start.
    lines:
      - "error: Duplicate jobid on nodes {hosts}"
      - "error: * already running, do not launch second copy"
      - "reason set to: Duplicate jobid"

  # Jobs that do not end.
  - kind: unkillable
    what: Jobs did not end when they were told to, and stayed completing.
    is_an_effect: true
    longer_than_s: 120
    next: >-
      Look on the node for processes in the state D, and for a slow epilog. A file system that hangs is the usual
      cause.
    lines:
      - Resending TERMINATE_JOB request * Nodelist={hosts}
      - completion process took {seconds} seconds
  - kind: unkillable
    what: Jobs could not be killed.
    next: >-
      Look on the node for processes in the state D, and for a file system or a GPU that hangs. Then resume the node.
    lines:
      - "slurmd error running * on *={hosts}: Kill task failed"
      - "node {hosts} reason set to: Kill task failed"
      - STEPD TERMINATED ON {hosts} AT * DUE TO JOB NOT ENDING WITH SIGNALS
      - "error: *Container {number} in cgroup plugin has {number} processes, giving up after {seconds} sec"
      - "error: *Unable to destroy container {number} in * plugin, giving up after {seconds} sec"
      - "error: step_terminate_monitor: * still running after"
      - Force purge of * the slurmctld thinks there are still steps running
      - unkillable stepd exiting
  - kind: unkillable
    what: Nodes still ran jobs that had ended.
    is_an_effect: true
    daemon: slurmctld
    next: Look on the node for the job's slurmstepd, and find why the order to end the job did not arrive.
    lines:
      - "error: Registered * in state * on node {hosts}"
      - "error: Registered * in state * on {hosts}"
  - kind: unkillable
    what: A job's processes or its cgroup stayed after the job's end.
    is_an_effect: true
    at_least: 5
    next: Look on the node for processes of jobs that have ended.
    lines:
      - "error: *Pid {number} is still in the * cgroup"
      - "error: *Timeout waiting for * to become empty"
      - "error: *problem deleting step cgroup path"
      - "error: *unable to remove * cg *: Device or resource busy"
      - "error: *timed out waiting for * to complete"

  # Nodes that Slurm drains.
  - kind: node-drained
    what: The epilog of jobs failed.
    next: >-
      Run the Epilog script by hand on one of these nodes, and read its output. Then resume the nodes with `scontrol
      update`.
    lines:
      - epilog error on {hosts}
      - "error: *epilog error * Node={hosts}"
      - "error: Epilog failure on host {hosts}"
      - "error: *epilog failed status"
      - "error: epilog failed: {reason}"
      - "error: *epilog killed by signal"
      - "error: *epilog didn't run"
      - "error: *spank/epilog {reason}"
      - "spank-epilog: error: {reason}"
      - "error: *epilog poll timeout"
      - "error: *epilog*timeout after {number}"
      - "node {hosts} reason set to: Epilog error"
  - kind: node-drained
    what: The prolog of jobs failed.
    next: >-
      Run the Prolog script by hand on one of these nodes, and read its output. Then resume the nodes with `scontrol
      update`.
    lines:
      - "error: *Prolog or job env setup failure on node {hosts}"
      - "error: Prolog failure on node {hosts}"
      - "error: Prolog failed on node {hosts}"
      - "error: Prolog/Epilog failure on nodes {hosts}"
      - "error: Prolog launch failure"
      - "error: * prolog failed status"
      - "error: prolog failed: {reason}"
      - "error: prolog killed by signal"
      - "error: prolog didn't run"
      - "error: *spank/prolog {reason}"
      - "spank-prolog: error: {reason}"
      - "error: *prolog poll timeout"
      - "error: prolog*timeout after {number}"
      - "slurmd error running * on *={hosts}: Job prolog failed"
      - "node {hosts} reason set to: Prolog error"
  - kind: node-drained
    what: Nodes have less hardware than the configuration says, so Slurm does not use them.
    daemon: slurmctld
    next: >-
      Compare the output of `slurmd -C` and `slurmd -G` on the node with slurm.conf and gres.conf. Look for failed
      memory or GPUs.
    lines:
      - "error: Setting node {hosts} state to INVAL with reason:{reason}"
      - ": Node {hosts} has low {reason}"
      - "_slurm_rpc_node_registration node={hosts}: Invalid argument"
      - "node {hosts} reason set to: Low RealMemory"
      - "node {hosts} reason set to: Low TmpDisk"
      - "node {hosts} reason set to: Low CPUs"
      - "node {hosts} reason set to: Low socket*core"
      - count reported lower than configured
      - count too low (
  - kind: node-drained
    what: A health check failed on the nodes.
    next: Run the HealthCheckProgram by hand on one of these nodes.
    lines:
      - "node {hosts} reason set to: NHC: {reason}"
      - "node {hosts} reason set to: Scheduler health check failed"
      - "error: health_check failed: {reason}"
      - "error: health_check killed by signal"
      - "error: health_check didn't run"
      - "error: health_check: timeout after"
      - "error: *health_check poll timeout"
  - kind: node-drained
    what: Slurm drained nodes that could not run their jobs.
    daemon: slurmctld
    next: >-
      Read slurmd's log on the node at that time. Check the space in SlurmdSpoolDir, and that the job's user exists
      there.
    lines:
      - "node {hosts} reason set to: batch job complete failure"
      - "node {hosts} reason set to: SlurmdSpoolDir is full"
  - kind: node-drained
    what: An admin or a monitor marked nodes as failing.
    daemon: slurmctld
    next: Read the reason with `sinfo -R`, and check the jobs that ran on these nodes.
    lines:
      - "update_node: node {hosts} state set to FAIL*"
  - kind: node-drained
    what: Slurm drained the nodes.
    is_an_effect: true
    daemon: slurmctld
    next: "`sinfo -R` shows the reason. Read slurmd's log on the node just before that time."
    lines:
      - "drain_nodes: node {hosts} state set to DRAIN"
      - "error: Setting node {hosts} state to DRAIN"

  # Nodes that go down.
  - kind: node-down
    what: Nodes stopped answering the controller.
    daemon: slurmctld
    next: Check that the node and its slurmd are up. Then check the network, the firewall, the clock and the munge key.
    lines:
      - Nodes {hosts} not responding
      - "error: Node {hosts} not responding"
    ends:
      - Node {hosts} now responding
      - node {hosts} returned to service
  - kind: communication
    what: The controller's requests to nodes failed.
    is_an_effect: true
    at_least: 5
    daemon: slurmctld
    next: Check that slurmd is up on these nodes. Then check the network, the clock and the munge key.
    lines:
      - "agent/is_node_resp: node:{hosts} RPC:* : {reason}"
      - "error: *failed to forward the message"
  - kind: node-down
    what: Nodes rebooted without an order from Slurm.
    daemon: slurmctld
    next: >-
      Read the node's journal from before the reboot (`journalctl -b -1`), and its hardware log. See ReturnToService.
    lines:
      - Node {hosts} unexpectedly rebooted
      - Node {hosts} silently rebooted
  - kind: node-down
    what: Nodes did not come up in time after Slurm had powered them up or rebooted them.
    daemon: slurmctld
    next: Read the output of the ResumeProgram, and the node's console. Compare the time of a boot with ResumeTimeout.
    lines:
      - node {hosts} not resumed by ResumeTimeout
      - Node {hosts} reboot timed out
      - "error: power_save: program exit status of {nonzero}"
      - "error: power_save: program signaled"
      - ResumeProgram exit status {nonzero}
      - "error: RebootProgram exit status of {nonzero}"
      - "error: RebootProgram signaled"
      - "error: Cannot run RebootProgram"
  - kind: node-down
    what: Cloud nodes failed to start again and again.
    at_least: 10
    daemon: slurmctld
    next: Read the log of the ResumeProgram. Check the provider's capacity and your quotas.
    lines:
      - "node {hosts} reason set to: {reason}Failure when resuming nodes"
  - kind: node-down
    what: Slurm set the nodes down.
    is_an_effect: true
    daemon: slurmctld
    next: "`sinfo -R` shows the reason."
    lines:
      - "error: Setting node {hosts} state to DOWN"
  - kind: job-failure
    what: Jobs were requeued because their node had failed.
    is_an_effect: true
    daemon: slurmctld
    lines:
      - requeue * due to failure of node {hosts}
      - requeue * due to node failure
  - kind: job-failure
    what: Jobs were killed because their node had failed.
    is_an_effect: true
    lines:
      - Killing * on failed node {hosts}
      - Killing * due to failed node {hosts}
      - Killing * on DOWN node {hosts}
      - Removing failed node {hosts} from
      - ON {hosts} CANCELLED AT * DUE TO NODE FAILURE
      - Node {hosts} rebooted, killing missing step
      - cancelled by node failure
  - kind: job-failure
    what: The controller killed jobs, because a changed configuration no longer suits them.
    daemon: slurmctld
    next: Compare slurm.conf and gres.conf with their versions from before the restart or the reconfigure.
    lines:
      - "error: Aborting * due to {reason}"
      - Killing * on defunct partition
      - Killing * on defunct node {hosts}
      - "error: Invalid partition (*) for"
      - "error: Invalid nodes (*) for"
  - kind: job-failure
    what: The controller killed jobs, because of an error of its own.
    daemon: slurmctld
    next: Read the controller's errors just before this line.
    lines:
      - will be killed due to system error
      - "error: *Select plugin failed to set job resources"
      - "error: *Aborting and removing job as it is corrupted"
  - kind: job-failure
    what: A node found an error in its memory, and its jobs were killed.
    next: Drain the node, and read its hardware log.
    lines:
      - ON {hosts} UNCORRECTABLE MEMORY ERROR

  # Jobs that do not reach their nodes.
  - kind: undeliverable
    what: Jobs were not found on the nodes that should have started them.
    daemon: slurmctld
    next: Read slurmd's log on the node at that time. If a slow prolog or boot is the cause, raise BatchStartTimeout.
    lines:
      - Batch * missing from batch node {hosts}
      - Batch * missing from node
      - Batch * missing from master node
  - kind: undeliverable
    what: Nodes refused many jobs that had been ended or requeued just before.
    at_least: 10
    next: A job that is cancelled while it starts does this too. Look for jobs that are requeued again and again.
    lines:
      - "Killing non-startable batch *: Job credential revoked"
      - "error: Invalid job credential from *: Job credential revoked"
  - kind: undeliverable
    what: The controller could not send jobs to their nodes.
    daemon: slurmctld
    next: >-
      Check that the nodes answer, and that the controller can look up the job's user and make credentials with munge.
    lines:
      - "Killing non-startable batch *: {reason}"
      - "error: agent waited too long for nodes to respond"
      - "error: agent(batch_launch) removed pending request for * missing node {hosts}"
      - "error: *Can not create job credential"
      - "error: *slurm_cred_create"
  - kind: undeliverable
    what: The controller's own prolog or epilog failed. A job does not start without that prolog.
    daemon: slurmctld
    next: Run the PrologSlurmctld or EpilogSlurmctld script by hand, as SlurmUser.
    lines:
      - "error: prolog_slurmctld * exit status"
      - "error: *log_slurmctld * tim* out"
      - "error: * PrologSlurmctld exit status"
      - "error: * EpilogSlurmctld exit status"
      - "error: Invalid PrologSlurmctld"
  - kind: undeliverable
    what: Nodes refused the credentials of jobs.
    next: >-
      Check the clocks and the munge keys. If the credential has expired, look for a slow prolog, and see
      `cred_expire`.
    lines:
      - "error: Invalid job credential from *: {reason}"
      - "error: *Credential signature check: {reason}"
      - "error: Invalid * credential for user"
      - "error: * credential created for * expected"
  - kind: undeliverable
    what: Jobs waited too long for a prolog, or for slurmstepd to start.
    daemon: slurmd
    next: Time the Prolog script on the node. Look for a slow file system or name service, and for a lack of memory.
    lines:
      - REQUEST_LAUNCH_PROLOG notification failed, giving up after {seconds} sec
      - slurmstepd startup took {seconds} sec
      - "error: *aborting prolog due to {reason}"
      - STEPD TERMINATED ON {hosts} AT * DUE TO JOB NOT RUNNING
  - kind: undeliverable
    what: A host does not know the user or the groups of a job.
    next: Run `id USER` on that host. Check sssd or LDAP.
    lines:
      - "error: *uid {number} not found on system"
      - "error: *User not found on host"
      - "error: *getpwuid*failed"
      - "error: *initgroups*: {reason}"
      - "error: *couldn't get {number} groups"
  - kind: undeliverable
    what: Nodes could not get the login environment of users.
    daemon: slurmd
    next: Time `su - USER -c true` on the node. Look for slow or interactive login scripts. See GetEnvTimeout.
    lines:
      - "error: *Unable to get user's local environment"
      - "error: *Failed to * user environment variables"
      - "error: *Could not open user environment cache"
      - timeout waiting for /bin/su to complete
  - kind: undeliverable
    what: Nodes could not set up the cgroups of jobs, or of slurmd itself.
    daemon: slurmd
    next: >-
      Compare cgroup.conf with what is mounted in /sys/fs/cgroup. Cgroup v2 needs dbus, and `Delegate=yes` in slurmd's
      unit.
    lines:
      - "error: *cgroup namespace * not mounted"
      - "error: *unable to mount * cgroup namespace"
      - "error: *unable to create * cgroup"
      - "error: *Unable to create cgroup"
      - "error: *unable to instantiate * cgroup"
      - "error: *cgroup controller is not available"
      - "error: *Controller * is not enabled"
      - "error: *cannot initialize cgroup directory for stepds"
      - "error: *cannot setup the scope for"
      - "error: *Could not create scope directory"
      - "error: *cannot connect to dbus system daemon"
      - "error: *Unable to initialize cgroup plugin"
      - "error: *Cannot enable * in *cgroup"
      - "error: *unable to add task* to * cg"
      - "error: *Unable to move pid {number} to"
      - "error: *Cannot write to cgroup.procs"
      - "error: *BPF load error"
  - kind: undeliverable
    what: Jobs could not open their output files, or enter their folders.
    at_least: 20
    next: >-
      A user's wrong path does this too. If several users are hit, check that the node has mounted the shared file
      systems.
    lines:
      - "error: *Could not open std* file *: No such file or directory$"
      - "error: *Could not open std* file *: Permission denied$"
      - "error: *Could not open std* file *: Is a directory$"
      - "error: *Could not open std* file *: Disk quota exceeded$"
      - "error: *IO setup failed"
      - "error: *_fork_all_tasks: IO setup"
      - "error: *Slurmd could not connect IO"
      - "error: couldn't chdir to *: going to /tmp instead"
      - "error: Unable to create TMPDIR"
      - "error: Setting TMPDIR to /tmp"
      - "error: TMPDIR [*] is not"
      - "error: *Could not open std* file *: Not a directory$"
      - "error: couldn't chdir to *: Permission denied$"
      - "error: couldn't chdir to *: No such file or directory$"
  - kind: undeliverable
    what: Nodes could not start jobs.
    next: Read slurmd's log on the node at that time. The first error of the job gives the cause.
    lines:
      - "error: slurmd error running * on *={hosts}: {reason}"
      - "error: *batch script setup failed for * on {hosts}: {reason}"
      - "error: batch_stepd_step_rec_create() failed"
      - Could not launch * and not able to requeue it
      - "error: *Could not confirm batch launch"
      - "error: TaskProlog failed"
      - "error: *spank: required plugin {reason}"
      - "error: *Plugin stack initialization failed"
      - "error: *Failed to invoke * plugin*"
      - "error: *container_g_*failed"
      - "error: *error in pam_setup"
      - "error: *pam_open_session: {reason}"
      - "error: *Failed mpi_*prefork"
      - "error: *mpi_hook_slurmstepd_prefork failed"
      - "error: *Unable to configure MPI plugin"
      - "error: *Unable to attach to interconnect"
      - "error: *switch_g_job_*init: {reason}"
      - "error: *proctrack_g_{reason}"
      - "error: *task_g_*set_affinity: {reason}"
      - "error: *spank_*failed"
      - "error: *cannot join container"
      - "error: *Zero processors allocated to step"
      - "error: *_become_user*: {reason}"
  - kind: undeliverable
    what: Jobs ended before their tasks had started.
    is_an_effect: true
    at_least: 20
    lines:
      - "error: job_manager*exiting abnormally"
      - "error: *_step_setup: no job returned"
      - "error: *exiting abnormally: {reason}"
  - kind: communication
    what: Nodes could not connect back to srun.
    at_least: 5
    daemon: slurmd
    next: Check that the nodes can reach the submit host on the ports of SrunPortRange. A killed srun does this too.
    lines:
      - "error: *connect io: {reason}"
      - "error: *Failed to send RESPONSE_LAUNCH_TASKS: {reason}"
      - "error: *_send_launch_failure: {reason}"
      - "error: *slurm_open_msg_conn(pty_conn)"
      - "error: *unable to send return code to address:port"
  - kind: job-failure
    what: X11 forwarding failed for many jobs.
    at_least: 10
    daemon: slurmd
    next: Check that xauth is installed, and that the nodes can write the users' home folders.
    lines:
      - "error: *x11 port forwarding setup failed"
      - "error: *failed to run xauth"
      - "error: *Xauthority setup failed"
      - "error: *Could not get x11 forwarding display"
  - kind: undeliverable
    what: Jobs were held, because they had failed to start too often.
    is_an_effect: true
    daemon: slurmctld
    next: Find why the starts failed. Then let the jobs go with `scontrol release`.
    lines:
      - Holding * repeated requeue failures
  - kind: job-failure
    what: The processes of MPI jobs could not reach each other through PMI.
    next: Check that Slurm and the MPI library use the same PMIx, and that the nodes can connect to each other.
    lines:
      - "error: *mpi/pmix*: {reason}"
      - "error: *mpi/pmi2: {reason}"

  # Accounting.
  - kind: accounting
    what: The controller has thrown accounting records away, because its queue for slurmdbd is full.
    daemon: slurmctld
    next: Bring slurmdbd and its database back. Then run `sacctmgr show runawayjobs`. See MaxDBDMsgs.
    lines:
      - agent queue is full
      - purge {number} step records
      - purge {number} job start records
  - kind: accounting
    what: Accounting records pile up in the controller, because slurmdbd does not take them.
    daemon: slurmctld
    next: Check that slurmdbd and its database are up, and read slurmdbd's log. `sdiag` shows the size of the queue.
    lines:
      - agent queue filling
  - kind: accounting
    what: Accounting records pile up in the controller, because slurmdbd does not take them.
    at_least: 10
    daemon: slurmctld
    next: Check that slurmdbd and its database are up, and read slurmdbd's log. `sdiag` shows the size of the queue.
    lines:
      - "slurmdbd: agent queue size {nonzero}"
  - kind: accounting
    what: The controller cannot reach slurmdbd, or slurmdbd refuses its messages.
    daemon: slurmctld
    next: >-
      Check that slurmdbd is up at AccountingStorageHost, and read its log. slurmdbd must not be older than the
      controller.
    lines:
      - "error: *failed to open persistent connection to {reason}"
      - "error: *Sending PersistInit msg: {reason}"
      - "error: *Sending DbdInit msg: {reason}"
      - "error: *failed to send persistent connection init message"
      - "error: *Something happened with the receiving/processing of the persistent connection init message to *: {reason}"
      - "error: *No response to persist_init"
      - "error: *Getting response to message type"
      - "error: *Sending message type DBD_"
      - "error: *Problem talking to the database"
      - "error: *Association database appears down"
      - "error: *Retrying initial connection to slurmdbd"
      - "error: *Unable to get any information from the state file"
      - "error: *DBD_* failure: {reason}"
      - "error: *PERSIST_RC is {reason}"
      - "error: *DBD_ID_RC is {nonzero}"
      - "error: slurmdbd: {reason}"
      - "error: *Failure sending message: {reason}"
      - "error: *Failure with message need to resend"
      - "error: *unable to save pending requests"
      - "error: *Failed to unpack persistent connection init resp"
      - "error: *Unable to connect to database"
      - "error: *Issue with call DBD_{reason}"
      - "error: *Still don't know my ClusterID"
  - kind: accounting
    what: slurmdbd cannot connect to its database.
    daemon: slurmdbd
    next: Check that MySQL or MariaDB is up, and try StorageHost, StorageUser and StoragePass with the `mysql` client.
    lines:
      - "error: mysql_real_connect failed: {reason}"
      - "error: The database must be up when starting the MYSQL plugin"
      - "error: *unable to re-connect to * database"
      - "error: *Problem getting connection to the database"
      - "error: *We should have gotten a new id: {reason}"
  - kind: accounting
    what: The accounting database failed slurmdbd's queries.
    daemon: slurmdbd
    next: Read the database's own log. Check its disk, `innodb_lock_wait_timeout` and `innodb_buffer_pool_size`.
    lines:
      - "error: mysql_query failed: {reason}"
      - "error: mysql_commit failed: {reason}"
      - "error: *Could not execute statement {reason}"
      - "error: *deadlock detected attempt"
      - "error: Couldn't * rollup"
      - "error: *Cluster * rollup failed"
      - "error: *We should have gotten a result"
      - "error: *It looks like the storage has gone away"
  - kind: accounting
    what: The accounts hold more time than the cluster has. Jobs that never got an end are the usual cause.
    daemon: slurmdbd
    next: Run `sacctmgr show runawayjobs`.
    lines:
      - "error: We have more *time than is possible"
  - kind: accounting
    what: slurmdbd refused many requests for a lack of privilege.
    at_least: 10
    daemon: slurmdbd
    next: A user who tries sacctmgr does this too. Check that SlurmUser has the same uid on both hosts.
    lines:
      - "error: CONN:{number} Your user doesn't have privilege"
      - "error: CONN:{number} Access/permission denied"
  - kind: accounting
    what: slurmdbd refused the messages of a controller or a client.
    daemon: slurmdbd
    next: Check that `sacctmgr show cluster` lists the cluster, and that SlurmUser has the same uid on both hosts.
    lines:
      - trying to register a cluster * with no remote port
      - "error: CONN:{number} {reason}"
      - "error: *Cluster * not registered"
      - "error: *cluster not registered"
      - "error: *hasn't been added to accounting yet"
      - "error: *message from invalid uid"
  - kind: accounting
    what: slurmdbd failed to handle messages.
    is_an_effect: true
    at_least: 3
    daemon: slurmdbd
    lines:
      - "error: Processing last message from connection"
      - "error: Could not read msg_size from connection"
      - "error: Invalid msg_size"
  - kind: accounting
    what: The connection between the controller and slurmdbd broke again and again.
    is_an_effect: true
    at_least: 5
    lines:
      - "error: *persistent connection *experienced"
      - "error: *Persistent Conn: {reason}"
  - kind: accounting
    what: The controller could not write the record of finished jobs.
    daemon: slurmctld
    next: Check JobCompLoc, and the service or the disk behind it.
    lines:
      - "error: *jobcomp/{reason}"
  - kind: accounting
    what: The controller does not know the accounts of jobs.
    at_least: 10
    daemon: slurmctld
    next: >-
      Compare `sacctmgr show assoc` with `scontrol show assoc_mgr`. Check that slurmdbd can connect back to the
      controller.
    lines:
      - "error: User {number} not found"
      - "error: *Invalid assoc_ptr for"
      - "error: *No association for"
      - Holding * with invalid association

  # Authentication, clocks, versions and configuration.
  - kind: communication
    what: The clocks of two hosts differ too much, or messages wait too long, so munge refuses the messages.
    next: >-
      Compare `date` on the controller and the nodes, and check NTP. The lines with ENCODED and DECODED show the
      difference.
    lines:
      - "Munge decode failed: Expired credential"
      - "Munge decode failed: Rewound credential"
      - "error: *Check for out of sync clocks"
  - kind: communication
    what: A daemon cannot reach munged on its own host, so the daemon cannot authenticate messages.
    next: Check that munged is running on that host, with `munge -n | unmunge`.
    lines:
      - "Munge *code failed: Failed to {reason}"
      - "Munge *code failed: Socket {reason}"
      - "error: If munged is up, restart with"
      - "Munge encode failed: {reason}"
  - kind: communication
    what: A daemon refused messages that it could not authenticate.
    next: >-
      Check that all hosts have the same munge key, and that munged was restarted. Try `munge -n | ssh HOST unmunge`.
    lines:
      - "Munge decode failed: {reason}"
      - "error: *jwt_decode failure"
      - "error: *token expired"
  - kind: communication
    what: Messages failed authentication.
    is_an_effect: true
    next: Check the munge key and the clock on both hosts. Try `munge -n | ssh HOST unmunge`.
    lines:
      - "error: *has authentication error"
      - "error: *Protocol authentication error"
      - "error: *authentication: {reason}"
      - "error: *Invalid authentication credential"
      - "error: *Authentication credential expired"
      - "error: *Failed to create MUNGE Credential"
  - kind: communication
    what: A daemon refused requests from a user id that it does not trust.
    next: Check that SlurmUser and SlurmdUser have the same uid on all hosts.
    lines:
      - "error: Security violation* ping RPC"
      - "error: Security violation* NODE_REGISTER RPC"
      - "error: Security violation* node_registration"
      - "error: Security violation* batch launch RPC"
      - "error: Security violation* kill_job("
      - "error: Security violation* EPILOG_COMPLETE RPC"
      - "error: Security violation* health check RPC"
      - "error: Do you have SlurmUser configured as uid"
      - "error: *Unexpected uid (*) != Slurm uid"
      - "error: *Registration request from non-super user"
      - "error: *Update Association request from non-super user"
  - kind: communication
    what: A daemon refused many requests for a lack of privilege.
    at_least: 5
    next: A user who tries an admin's command does this too. Check that SlurmUser has the same uid on all hosts.
    lines:
      - "error: Security violation{reason}"
  - kind: configuration
    what: Hosts run releases of Slurm that cannot talk to each other.
    next: >-
      Compare `slurmd -V`, `slurmctld -V` and `slurmdbd -V`. Upgrade slurmdbd first, the controller next, and the
      nodes last.
    lines:
      - "error: *Invalid Protocol Version"
      - "error: *protocol_version {number} not supported"
      - "error: *Incompatible versions of client and server code"
      - "error: *unsupported RPC"
      - "error: *Protocol version has changed"
      - "error: *Incompatible Slurm plugin {reason}"
      - "error: *Malformed RPC of type"
  - kind: configuration
    what: Nodes have a slurm.conf that differs from the controller's.
    daemon: slurmctld
    next: Copy the same slurm.conf to all hosts, and run `scontrol reconfigure`.
    lines:
      - "error: Node {hosts} appears to have a different slurm.conf"
  - kind: configuration
    what: The hardware of a node differs from its configuration.
    next: Compare the output of `slurmd -C` and `slurmd -G` on the node with slurm.conf and gres.conf.
    lines:
      - "error: Node configuration differs from hardware: {reason}"
      - "error: *Thread count (*) not multiple of core count"
      - "error: Waiting for gres.conf file {reason}"
      - "error: *Discarding the following config-only GPU"
      - "error: *Ignoring file-less GPU"
      - "error: *Failed to initialize NVML"
      - "error: *gres/* state for node {hosts}"
  - kind: configuration
    what: A host that is not in the configuration tried to join the cluster.
    daemon: slurmctld
    next: Add the node to slurm.conf and restart the controller, or stop slurmd on that host.
    lines:
      - "error: *registered on unknown node {hosts}"
      - "error: Registration message from unknown node {hosts}"
      - "error: _slurm_rpc_node_registration node={hosts}: Invalid node name"
      - "error: Node {hosts} has vanished from configuration"
  - kind: configuration
    what: Many requests named nodes that are not in the configuration.
    at_least: 10
    next: A user's typing mistake does this too. Check that all hosts have the same slurm.conf, and have read it.
    lines:
      - 'error: *find_node_record*: lookup failure for node "{hosts}"'
      - "error: *find_node_record*: lookup failure for {hosts}$"
  - kind: configuration
    what: The list of nodes has changed, and a reconfigure is not enough for that.
    daemon: slurmctld
    next: Copy the same slurm.conf to all hosts. Then restart slurmctld and every slurmd.
    lines:
      - "error: *changed before reconfiguration"
      - "error: Nodes added to configuration"
      - "error: Reboot of all slurm daemons is recommended"
      - "error: Configured cpu count change on {hosts}"
  - kind: configuration
    what: A daemon cannot load a plugin.
    is_an_effect: true
    next: Check that the plugin is in PluginDir, is from the same release as the daemon, and has its libraries (`ldd`).
    lines:
      - "error: Couldn't find the specified plugin name for {reason}"
      - "error: Couldn't load specified plugin name for {reason}"
      - "error: cannot find * plugin for {reason}"
      - "error: cannot create * context for {reason}"
      - "error: plugin_load_from_file: {reason}"
  - kind: configuration
    what: A daemon cannot get or read its configuration.
    is_an_effect: true
    next: >-
      Correct the line or the file that the error names. Without a local slurm.conf, check `--conf-server` or the DNS
      SRV record.
    lines:
      - "error: *Parse error in file {reason}"
      - "error: *Parsing error at unrecognized key: {reason}"
      - "error: *s_p_parse_file: {reason}"
      - "error: *resolve_ctls_from_dns_srv: {reason}"
      - "error: *fetch_config: {reason}"
      - "error: *failed to load configs"
      - "error: *failed to fetch remote configs"
      - "error: *ClusterName needs to be specified"
      - "error: *Invalid user for SlurmUser"
      - "error: Invalid SchedulerParameters {reason}"
      - "error: *read_slurm_conf{reason}"
      - "error: power_save module disabled, {reason}"
      - "error: *Duplicated NodeHostName"
      - "error: *Could not find configured group {reason}"
      - "error: *ignoring SchedulerParameters{reason}"
      - "error: *Invalid SuspendExc{reason}"
      - "error: power_save program {reason}"
      - "error: *Ignoring invalid Allow/DenyQOS value"
      - "error: *default partition not set"
      - "error: *Rejected request as configless is disabled"
      - "error: * can not be executed ({reason}"
  - kind: configuration
    what: A reconfigure failed, and the daemon went on with its old configuration.
    next: Correct the configuration now, because the daemon would not start with it.
    lines:
      - Resuming operation, reconfigure failed
      - "error: _slurm_rpc_reconfigure_controller: {reason}"
  - kind: configuration
    what: A daemon cannot write its pid file or its log.
    is_an_effect: true
    next: Check that the folder exists, and that the daemon's user may write there.
    lines:
      - "error: Unable to open pidfile {reason}"
      - "error: Unable to open logfile {reason}"
  - kind: configuration
    what: A site's Lua script failed.
    daemon: slurmctld
    next: Check the script with `luac -p`, and read the line that the error names.
    lines:
      - "error: *job_submit/lua: *.lua:{reason}"
      - "error: *lua: *.lua: {reason}"
  - kind: configuration
    what: The controller could not send mail.
    at_least: 10
    daemon: slurmctld
    next: Run MailProg by hand, as SlurmUser.
    lines:
      - "error: MailProg returned error"
      - "error: Failed to exec *mail"
  - kind: configuration
    what: The clock of the controller differs from the clock of its file system, or has gone back.
    daemon: slurmctld
    next: Check NTP on the controller, and on the server of StateSaveLocation.
    lines:
      - "error: The modification time of * moved backwards"
      - "error: The clock of the file system and this computer appear to not be synchronized"
      - "error: Bad job state save file time"
      - "error: Node up_time *is invalid"
  - kind: configuration
    what: The backup controller cannot read the primary's heartbeat, so the backup cannot take over.
    at_least: 60
    daemon: slurmctld
    next: Check that both controllers have mounted the same StateSaveLocation.
    lines:
      - "error: *heartbeat open attempt failed"
      - "error: *heartbeat read failed"
  - kind: communication
    what: A daemon cannot find the address of a host.
    next: >-
      Run `getent hosts NAME` on the daemon's host. Check NodeAddr and SlurmctldHost, and that all hosts have the same
      slurm.conf.
    lines:
      - 'error: *Unable to resolve "{hosts}"'
      - "error: *can't find address for host {hosts}"
      - "error: *getaddrinfo*failed"
      - "error: *Unable to establish control machine address"
      - "error: *Error connecting, bad data: family"
      - "error: *Address family '{number}' not supported"
      - "error: *We were unable to forward message to '{hosts}'"
      - "error: *slurm_get_ip_str: {reason}"
      - "error: *auth*get_host: Lookup failed"
      - "error: * lacks alloc_node from uid"
      - "error: *failed getting address for parent NodeName {hosts}"

  # A controller that is silent or overloaded.
  - kind: unresponsive
    what: The primary controller stopped answering, and the backup took over.
    daemon: slurmctld
    next: Read the primary's log and journal at that time.
    lines:
      - not responding, BackupController* taking over
  - kind: unresponsive
    what: The controller is overloaded, or is waiting for many nodes that do not answer.
    daemon: slurmctld
    next: >-
      `sdiag` shows who sends the most requests. Check the speed of StateSaveLocation and of the name service. See
      `max_rpc_cnt`.
    lines:
      - Node ping apparently hung
      - A node ping cycle took more than {seconds} seconds
      - server_thread_count over limit
      - "error: *Connection is stale, discarding RPC"
  - kind: unresponsive
    what: The controller was slow, or had a long queue of requests.
    at_least: 5
    daemon: slurmctld
    next: >-
      `sdiag` shows who sends the most requests. Check the speed of StateSaveLocation and of the name service. See
      `max_rpc_cnt`.
    lines:
      - "Note very large processing time from {reason}: usec={number}"
      - pending RPCs at cycle end
      - retry_list retry_list_size
      - agent retry_list size is
  - kind: unresponsive
    what: A user sent requests faster than the controller allows.
    at_least: 100
    daemon: slurmctld
    next: The line names the user. Look for a script that calls squeue or sbatch in a loop.
    lines:
      - RPC rate limit exceeded by {reason} with
  - kind: unresponsive
    what: Nodes cannot reach the controller.
    daemon: slurmd
    next: >-
      Run `scontrol ping` on the node. Check that slurmctld is up, then SlurmctldHost and the firewall. Read the
      controller's log.
    lines:
      - "error: Unable to register: {reason}"
      - "error: *Unable to contact slurm controller"
      - "error: Unable to send epilog complete message"
      - "error: Unable to send job complete message"
      - "error: *failed sending step completion message directly to slurmctld"
      - "error: Error sending prolog completion notification"
      - "error: Error talking to slurmctld"
  - kind: unresponsive
    what: Nodes had to repeat their reports, because the controller did not answer.
    is_an_effect: true
    at_least: 3
    daemon: slurmd
    next: Run `scontrol ping` on the node, and read the controller's log at that time.
    lines:
      - Retrying job complete RPC
      - Retrying prolog complete RPC
      - Unable to register with slurm controller
      - Failed to contact primary controller
  - kind: unresponsive
    what: Requests went to the backup controller, because the primary did not answer them.
    is_an_effect: true
    at_least: 3
    daemon: slurmctld
    next: Run `scontrol ping`, and read the primary's log at that time.
    lines:
      - "error: Invalid RPC received * while in standby mode"
  - kind: unresponsive
    what: slurmd had more requests than it could handle.
    daemon: slurmd
    next: Look at the node's load, and for a file system that hangs.
    lines:
      - active_threads == MAX_THREADS
      - "error: *Timeout waiting for completion of {number} threads"
      - "error: *Too many pending requests"
      - "error: *which is more than MessageTimeout"
  - kind: communication
    what: One controller could not hand control over to the other.
    is_an_effect: true
    daemon: slurmctld
    next: Run `scontrol ping`, and check that only one controller acts as the primary.
    lines:
      - "error: *_shutdown_bu_thread:send/recv {hosts}: {reason}"
      - "error: *_shutdown_backup_controller:send/recv"
      - "error: *backup not completely done relinquishing control"
      - "error: *TRIGGER_TYPE_* send failure"

  # Errors that the system's own words explain.
  - kind: out-of-resources
    what: A disk or a quota is full.
    next: Run `df` and `df -i` on the path that the line names.
    lines:
      - "error: *No space left on device"
      - "error: *Disk quota exceeded"
  - kind: out-of-resources
    what: A daemon has run out of file descriptors, memory, threads or ports.
    next: Compare /proc/PID/limits with what the daemon uses. Check LimitNOFILE and TasksMax in its unit.
    lines:
      - "error: *Too many open files"
      - "error: *Cannot allocate memory"
      - "error: *pthread_create*Resource temporarily unavailable"
      - "error: *fork*Resource temporarily unavailable"
      - "error: *exhausted, cannot establish listening port"
  - kind: out-of-resources
    what: A file system has failed, or cannot be written.
    next: Read the kernel's log on that host, and check the mount.
    lines:
      - "error: *Read-only file system"
      - "error: *Stale file handle"
      - "error: *Input/output error"
  - kind: communication
    what: Messages between the daemons timed out.
    is_an_effect: true
    at_least: 3
    next: Check the load of both hosts, and the network between them. See MessageTimeout.
    lines:
      - "error: *Socket timed out on send/recv operation"
      - "error: *Connection timed out"
  - kind: communication
    what: A daemon could not connect to another host.
    is_an_effect: true
    at_least: 3
    next: Check that the other daemon is up, and that no firewall blocks its port.
    lines:
      - "error: *Connection refused"
      - "error: *No route to host"
      - "error: *Network is unreachable"
      - "error: *Communication connection failure"
      - Error connecting slurm stream socket at
  - kind: communication
    what: A daemon received data that is not a message of Slurm.
    is_an_effect: true
    at_least: 5
    next: >-
      A port scanner or a health probe does this. If the address is a node or a login host, compare the releases of
      Slurm.
    lines:
      - "error: *Insane message length"
      - "error: *Header lengths are longer than data received"
      - "error: *rejecting malformed RPC"
      - "error: *Message receive failure"
  - kind: communication
    what: Connections closed before their message was read.
    is_an_effect: true
    at_least: 5
    next: >-
      Read the log at the other end. A wrong munge key, clock or release makes a daemon hang up, and so does a port
      scanner.
    lines:
      - "error: *Zero Bytes were transmitted or received"
  - kind: communication
    what: Many clients or daemons hung up before they had their answer.
    is_an_effect: true
    at_least: 30
    next: >-
      A few such lines are normal. Many mean that the daemon answers too slowly, or that the network drops
      connections.
    lines:
      - "error: *Unexpected missing socket error"
      - "error: *Connection reset by peer"
      - "error: *Broken pipe"
      - "error: *Transport endpoint is not connected"
      - "error: *Rejecting partially open connection"
      - "error: *slurm_receive_msg*: Unspecified error"
