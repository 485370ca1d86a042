description: No id is given twice, though the queue was empty when its keeper crashed.
tests: no-lost-job
steps:
  - submit: {as: before, payload: succeed}
  - wait: {job: before, is: succeeded}
  - pause: promise.start_time               # late saves are another scenario's
  - fault: {name: kill-daemon, on: queue, for: 0s}
  - submit: {as: after, payload: succeed}
  - wait: {job: after, is: succeeded}
