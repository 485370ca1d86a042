description: A restart of the queue's keeper kills no job, and leaves its count of free slots right.
tests: [no-needless-kill, no-oversubscription, queue-makes-progress]
agents: 2
matrix: {fault: [kill-daemon, terminate-daemon, crash-loop, power-off]}
steps:
  - submit: {as: done, host: agent-1, count: size.slots, payload: succeed}
  - submit: {as: filler, host: agent-2, count: size.slots}
  - wait: {job: done, is: succeeded}
  - wait: {job: filler, is: running}
  - submit: {as: waiting, host: agent-2}
  - expect: {job: waiting, stays: queued, for: promise.start_time}   # late saves are another scenario's
  - fault: {name: $fault, on: queue, for: 0s}
  - submit: {as: later, host: agent-1, payload: succeed}
  - wait: {job: later, is: succeeded}
  - settle
  - finish: [filler, waiting]
  - settle
