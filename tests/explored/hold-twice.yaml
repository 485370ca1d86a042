description: A second hold is sent before the first has been seen.
steps:
  - submit: other
  - submit: {as: job, user: bob}
  - wait: {job: [job, other], is: running}
  - hold: other
  - hold: job
  - hold: {job: job, by: cluster, may_fail: true}
