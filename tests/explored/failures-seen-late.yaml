description: Failures from before a restart are seen only after it.
steps:
  - submit: {as: j1, may_fail: true}
  - finish: {job: j1}
  - submit: {as: j5, payload: fail-to-launch, count: 2, may_fail: true}
  - wait: {witness: j1, is: [gone], within: promise.start_time, may_fail: true}
  - fault: {name: read-only-spool, 'on': master}
  - pause: {for: 1.5 * promise.start_time}
