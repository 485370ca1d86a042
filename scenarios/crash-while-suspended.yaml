description: A job stays suspended across a crash that comes just after the acknowledgement.
tests: honest-ack
steps:
  - submit: paused
  - wait: {job: paused, is: running}
  - expect: {job: paused, stays: running, for: promise.start_time}
  - when:
      acknowledged: suspend
      steps:
        - fault: {name: kill-daemon, on: queue, for: 0s}
        - settle
        - continue: {job: paused, may_fail: true}
        - finish: paused
  - suspend: paused
