description: A job that was stopped as it was launched speaks only long after its host was told to shut down.
steps:
  - submit: {as: job, host: agent-1}
  - shutdown: agent-1
  - suspend: job
  - pause: 1.5 * promise.start_time
  - continue: job
