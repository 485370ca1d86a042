errors: '\b(?:error|fatal|emerg):'
jobs: '\b(?:JobI[dD]|StepId)=(\d+(?:[_+]\d+)?)|\] (?:\w+: )*\[(\d+)\.\w+\]'
daemons: slurm\w+|munged|sackd
harmless:
  - Could not open * state file
signs:
  - kind: cannot-start
    what: The {daemon} daemon gave up.
    lines: ["fatal: {reason}"]
  - kind: node-down
    what: Nodes stopped answering the controller.
    lines: ["Nodes {hosts} not responding"]
    ends: ["Node {hosts} now responding"]
  - kind: job-failure
    what: Jobs were requeued because their node had failed.
    is_an_effect: true
    lines: ["requeue job {job} due to failure of node {hosts}"]
  - kind: node-drained
    what: An epilog failed, so its nodes were drained.
    lines: ["{job} epilog error on {hosts}, draining"]
  - kind: node-drained
    what: Slurm drained the nodes.
    is_an_effect: true
    lines: ["drain_nodes: node {hosts} state set to DRAIN"]
  - kind: unkillable
    what: Jobs did not end when they were told to, and stayed completing.
    longer_than_s: 120
    lines:
      - Resending TERMINATE_JOB request {job} Nodelist={hosts}
      - "{job} completion process took {seconds} seconds"
