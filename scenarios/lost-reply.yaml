description: A job starts once, though the reply to its dispatch or to its host's report is lost.
tests: no-double-run
agents: 2
matrix:
  - {caller: queue, called: agent-1}
  - {caller: agent-1, called: queue}
steps:
  - submit: {as: long, host: agent-1}
  - wait: {job: long, is: running}
  - fault: {name: lost-reply, on: $caller, peers: $called}
  - submit: {as: once, host: agent-1, rerun: false}
  - pause: promise.host_timeout
  - heal: all
  - finish: [long, once]
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
