description: One part's child is no second attempt.
steps:
  - submit: {as: job, payload: leave-child, spans: 2}
  - wait: {job: job, is: succeeded}
