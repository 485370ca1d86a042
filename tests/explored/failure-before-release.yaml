description: A failure from before a release is seen only after it.
steps:
  - submit: {as: job, traits: launch-fails}
  - submit: other
  - hold: {job: job, may_fail: true}
  - release: {job: job, may_fail: true}
