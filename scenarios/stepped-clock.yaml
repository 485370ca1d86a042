description: Jobs run on, and new ones start, when a host's clock is stepped.
tests: [no-needless-kill, queue-makes-progress]
matrix: {fault: [clock-forward, clock-back], host: [queue, agent-1]}
steps:
  - submit: {as: long, host: agent-1}
  - wait: {job: long, is: running}
  - fault: {name: $fault, on: $host, for: promise.start_time}
  - submit: {as: later, host: agent-1, payload: succeed}
  - wait: {job: later, is: succeeded}
  - finish: long
  - settle
