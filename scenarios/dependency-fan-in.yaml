description: A job that waits for two others starts only when both have ended.
tests: dependencies-respected
steps:
  - submit: slow
  - submit: quick
  - submit: {as: joiner, payload: succeed, after: [quick, slow]}
  - wait: {job: [quick, slow], is: running}
  - finish: quick
  - wait: {job: quick, is: succeeded}
  # A scheduler that starts the waiting job too early gets time to do so.
  - expect: {job: slow, stays: running, for: promise.start_time}
  - finish: slow
  - wait: {job: joiner, is: succeeded}
