description: A waiting job is not passed over for its own user's later ones.
tests: queue-makes-progress
steps:
  - submit: {as: filler, host: agent-1, count: size.slots}
  - wait: {job: filler, is: running}
  - submit: {as: old, host: agent-1}
  - expect: {job: old, stays: queued, for: 1.2 * promise.start_time}
  - submit: {as: new, host: agent-1, count: 2}
  - finish: filler.0
  - wait: {job: old, is: running}
  - finish: [filler, old, new]
  - wait: {job: new, is: succeeded}
