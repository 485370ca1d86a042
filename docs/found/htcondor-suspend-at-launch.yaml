description: A job that is suspended as it is launched is shown as what it is.
steps:
  - submit: {as: j1, count: 2}
  - repeat: {times: 30, steps: [suspend: {job: j1, by: cluster, may_fail: true}]}
  - pause: promise.start_time
