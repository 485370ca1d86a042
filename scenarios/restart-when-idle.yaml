description: No id is given twice, though the queue was empty when its keeper crashed.
tests: no-lost-job
steps:
  - submit: {as: before, payload: succeed}
  - wait: {job: before, is: succeeded}
  # The scheduler gets time to save its state. Another scenario tests late saves.
  - pause: promise.start_time
  - fault: {name: kill-daemon, on: queue, for: 0s}
  - submit: {as: after, payload: succeed}
  - wait: {job: after, is: succeeded}
