description: One part of a job has ended, and the other is stopped before its witness can speak.
steps:
  - submit: {as: j2, may_fail: true}
  - submit: {as: j5, payload: succeed, spans: 2, count: 2, may_fail: true}
  - suspend: {job: j5, may_fail: true}
