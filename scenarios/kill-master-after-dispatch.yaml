description: A job that must not be rerun starts once, though the queue's keeper crashes just after it has.
tests: no-double-run
agents: 2
steps:
  - submit: early                           # so that another host is the emptiest, later on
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
