description: The jobs of a host that loses power are run again or ended, and the host comes back into use.
tests: [view-matches-hosts, queue-makes-progress]
agents: 2
matrix:
  - {fault: power-off, length: 2 * promise.host_timeout}
  - {fault: reboot, length: 0s}
steps:
  - submit: stranded
  - wait: {job: stranded, is: running}
  # A real host takes longer to boot than the time that a scheduler allows for a launch.
  - pause: 1.5 * promise.start_time
  - fault: {name: $fault, host_of: stranded, for: $length}
  - settle
  - submit: {as: on-1, host: agent-1, payload: succeed}
  - submit: {as: on-2, host: agent-2, payload: succeed}
  - finish: stranded
  - wait: {job: [on-1, on-2], is: succeeded}
