# The log of arvados-dispatch-cloud. A line is looked up as `LEVEL: MESSAGE: ERROR`, whichever format it has.
errors: '^(?:error|fatal|panic):'
daemons: arvados[\w-]*
signs:
  - kind: crash
    what: The {daemon} daemon crashed.
    next: Read the stack trace that follows the line in the journal.
    lines: ["^panic: {reason}"]
  - kind: cannot-start
    what: The {daemon} daemon gave up.
    lines:
      - "^fatal: {reason}"
      - "^error: exiting: {reason}"
  - kind: out-of-resources
    what: The cloud had no capacity or no quota for new instances.
    next: Check the account's quotas, and allow more types of instance.
    lines:
      - create failed*quota
      - create failed*LimitExceeded
      - create failed*Insufficient*
      - create failed*MaxSpotInstanceCountExceeded
  - kind: undeliverable
    what: New instances could not be created.
    next: Read the cloud's error. Check the image, the subnet and the credentials in `Containers.CloudVMs`.
    lines:
      - "create failed: {reason}"
      - "error creating worker: {reason}"
  - kind: unresponsive
    what: The cloud limited the dispatcher's requests, again and again.
    at_least: 10
    lines: [suspending remote calls due to rate-limit error]
  - kind: node-down
    what: New instances did not boot in time, and were shut down.
    next: Run `arvados-server cloudtest`. Check the image, the SSH key and `BootProbeCommand`.
    lines:
      - new instance unresponsive, shutting down
      - ": boot failed$"
      - "cannot boot worker: {reason}"
  - kind: node-down
    what: Instances stopped answering, and were shut down.
    lines: ["instance unresponsive, shutting down"]
  - kind: node-down
    what: Many probes of instances failed.
    at_least: 10
    lines: ["probe failed: {reason}", "error copying runner binary: {reason}"]
  - kind: node-drained
    what: Instances reported that they were broken, and were drained.
    lines: [probe reported broken instance]
  - kind: unkillable
    what: Containers did not end when they were told to.
    lines: [unkillable container]
  - kind: unkillable
    what: Signals to containers failed, again and again.
    at_least: 10
    lines: [kill attempt unsuccessful, "^warning: kill failed"]
  - kind: unkillable
    what: Instances could not be shut down, again and again.
    at_least: 10
    lines: ["shutdown failed: {reason}", worker still listed after shutdown]
  - kind: undeliverable
    what: crunch-run could not be started on instances.
    lines: ["error starting crunch-run process: {reason}"]
  - kind: undeliverable
    what: Many containers were cancelled, because no type of instance fits them.
    at_least: 10
    lines: [cancel container with no suitable instance type]
  - kind: job-failure
    what: Running containers were cancelled, because their crunch-run process was gone.
    is_an_effect: true
    lines:
      - cancelling container because not running on any worker
      - cancelling container because state=Running after crunch-run exited
  - kind: communication
    what: The dispatcher could not list the cloud's instances.
    lines: ["sync failed: {reason}"]
  - kind: communication
    what: Requests to the API server failed.
    next: Read the logs of the controller and of the API server at that time.
    lines:
      - "error updating queue: {reason}"
      - "error requeueing container: {reason}"
      - "error cancelling container: {reason}"
  - kind: communication
    what: Many containers could not be locked or unlocked.
    at_least: 10
    lines: ["error locking container: {reason}", "error unlocking*: {reason}"]
  - kind: configuration
    what: The cloud has instances of a type that the configuration does not list.
    lines: [unknown InstanceType tag]
