description: A job that must not be rerun starts once, even if the queue's daemon crashes just after the job has started.
tests: no-double-run
agents: 2
steps:
  # This job makes another host the emptiest one later on.
  - submit: early
  - wait: {job: early, is: running}
  - submit: {as: once, rerun: false}
  - wait: {witness: once, is: running}
  - cancel: early
  - wait: {job: early, is: cancelled}
  - wait: {witness: early, is: gone}
  - fault: {name: kill-daemon, on: queue, for: promise.start_time}
  - finish: once
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
