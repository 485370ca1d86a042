description: Each failed attempt has two witnesses.
steps:
  - submit: {as: job, payload: kill-runner, spans: 2}
  - wait: {job: job, is: failed}
