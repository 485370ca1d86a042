format: 1
name: acme
begins: "{time} {host} {daemon}[{number}] {level}:"
error_levels: [ERROR, FATAL]
daemons: [acmed, acme-agent]
events:
  attempt_started: "job {job} started on {hosts}"
  attempt_succeeded: "job {job} exited with status 0"
  attempt_failed: "job {job} exited with status {nonzero}"
  attempt_interrupted: "job {job} was preempted"
  daemon_started: "version * starting"
  daemon_told_to_stop: "got SIGTERM"
  daemon_exited: "exiting"
harmless:
  - "client * hung up"
signs:
  - kind: node-down
    what: Nodes stopped answering the controller.
    lines: ["lost {hosts}: {reason}"]
    ends: ["node {hosts} is back"]
    next: Run `acmectl ping` on the controller's host.
  - kind: crash
    what: The {daemon} daemon crashed.
    lines: ["assertion failed: {reason}"]
