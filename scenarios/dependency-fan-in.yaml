description: A job that waits for two others starts only when both have ended.
tests: dependencies-respected
steps:
  - submit: slow
  - submit: quick
  - submit: {as: joiner, payload: succeed, after: [quick, slow]}
  - wait: {job: [quick, slow], is: running}
  - finish: quick
  - wait: {job: quick, is: succeeded}
  - expect: {job: slow, stays: running, for: promise.start_time}   # time for a wrong start
  - finish: slow
  - wait: {job: joiner, is: succeeded}
