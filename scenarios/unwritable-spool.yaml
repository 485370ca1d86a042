description: What is acknowledged while the spool takes no writes is still so after a restart.
tests: no-lost-job
matrix: {fault: [full-disk, read-only-spool]}
agents: 2
steps:
  - submit: {as: long, host: agent-2}
  - wait: {job: long, is: running}
  # The scheduler gets time to save its state. Another scenario tests late saves.
  - expect: {job: long, stays: running, for: promise.start_time}
  - fault: {name: $fault, on: queue}
  - drain: {host: agent-1, may_fail: true}
  - pause: promise.start_time
  - heal: all
  - fault: {name: kill-daemon, on: queue, for: 0s}
  - submit: {as: later, host: agent-1, payload: succeed}
  - settle
  - undrain: {host: agent-1, may_fail: true}
  - finish: long
  - wait: {job: later, is: succeeded}
