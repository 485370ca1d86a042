description: Jobs that flood their output hold up nothing else.
tests: [no-hung-listener, view-matches-hosts]
steps:
  - submit: {as: floods, count: 4, payload: flood-output, traits: keeps-output}
  - wait: {job: floods, is: succeeded}
