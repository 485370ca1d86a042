description: A restart of a host's agent leaves no job running twice, and none that had finished running again.
tests: no-double-run
matrix: {fault: [kill-daemon, crash-loop]}
steps:
  - submit: {as: done, host: agent-1, payload: succeed}
  - submit: {as: long, host: agent-1}
  - wait: {job: done, is: succeeded}
  - wait: {job: long, is: running}
  - fault: {name: $fault, on: agent-1}
  - pause: promise.start_time
  - heal: all
  - submit: {as: later, host: agent-1, payload: succeed}
  - wait: {job: later, is: succeeded}
  - settle
  - finish: long
  - settle
