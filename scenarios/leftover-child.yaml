description: What a job leaves running is cleared away with it.
tests: view-matches-hosts
steps:
  - submit: {as: parent, payload: leave-child}
  - wait: {job: parent, is: succeeded}
  - settle
