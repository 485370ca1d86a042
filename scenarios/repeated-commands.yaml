description: A command that is given twice is undone by one of its opposite.
tests: honest-ack
steps:
  - submit: twice
  - wait: {job: twice, is: running}
  - suspend: twice
  - suspend: {job: twice, may_fail: true}
  - wait: {witness: twice, is: stopped}
  - wait: {job: twice, is: suspended}
  - continue: twice
  - wait: {job: twice, is: running}
  - drain: agent-1
  - drain: {host: agent-1, may_fail: true}
  - cancel: twice
  - cancel: {job: twice, may_fail: true}
  - undrain: agent-1
  - submit: {as: after, host: agent-1, payload: succeed}
  - wait: {job: after, is: succeeded}
