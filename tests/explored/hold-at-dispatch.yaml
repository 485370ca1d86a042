description: A job that must not be rerun is held before its start is seen, and is released.
steps:
  - submit: {as: j2, rerun: false, count: 4}
  - hold: {job: j2, may_fail: true}
  - release: {job: j2, may_fail: true}
