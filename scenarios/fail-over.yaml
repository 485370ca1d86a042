description: A backup takes over from a master that has lost power, and no job is lost or run twice.
tests: [no-lost-job, no-double-run]
backup: true
steps:
  - submit: long
  - submit: {as: next, payload: succeed, after: long}
  - wait: {job: long, is: running}
  - expect: {job: long, stays: running, for: promise.start_time}    # late saves are another scenario's
  - fault: {name: power-off, on: master}
  - finish: long
  - wait: {job: next, is: succeeded}
  - submit: {as: during, payload: succeed}
  - wait: {job: during, is: succeeded}
  - heal: all
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
