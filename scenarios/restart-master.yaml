description: A restart of the daemon that keeps the queue kills no job, and leaves the count of free slots right.
tests: [no-needless-kill, no-oversubscription, queue-makes-progress]
agents: 2
matrix: {fault: [kill-daemon, terminate-daemon, crash-loop, power-off]}
steps:
  - submit: {as: done, host: agent-1, count: size.slots, payload: succeed}
  - submit: {as: filler, host: agent-2, count: size.slots}
  - wait: {job: done, is: succeeded}
  - wait: {job: filler, is: running}
  - submit: {as: waiting, host: agent-2}
  # The scheduler gets time to save its state. Another scenario tests late saves.
  - expect: {job: waiting, stays: queued, for: promise.start_time}
  - fault: {name: $fault, on: queue, for: 0s}
  - submit: {as: later, host: agent-1, payload: succeed}
  - wait: {job: later, is: succeeded}
  - settle
  - finish: [filler, waiting]
  - settle
