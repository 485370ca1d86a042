description: A backup takes over from a master that has lost power, and no job is lost or run twice.
tests: [no-lost-job, no-double-run]
backup: true
steps:
  - submit: long
  - submit: {as: next, payload: succeed, after: long}
  - wait: {job: long, is: running}
  # The scheduler gets time to save its state. Another scenario tests late saves.
  - expect: {job: long, stays: running, for: promise.start_time}
  - fault: {name: power-off, on: master}
  - finish: long
  - wait: {job: next, is: succeeded}
  - submit: {as: during, payload: succeed}
  - wait: {job: during, is: succeeded}
  - heal: all
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
