description: A job that is suspended as it is launched is shown as what it is.
steps:
  - submit: {as: j1, count: 2}
  - wait: {job: j1, is: running}
  - suspend: {job: j1, by: cluster, may_fail: true}
  - pause: 3s
