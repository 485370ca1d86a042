description: A job is stopped before its witness can speak.
steps:
  - submit: job
  - suspend: job
  - settle
  - pause: 10s
  - continue: job
  - wait: {job: job, is: running}
