description: A busy host is taken out of the cluster and gets no more jobs, until it is added again.
tests: [no-daemon-crash, honest-ack]
agents: 2
steps:
  - submit: {as: cancelled, host: agent-1}
  - submit: {as: long, host: agent-1}
  - wait: {job: [cancelled, long], is: running}
  - cancel: cancelled
  - remove: {host: agent-1, may_fail: true}
  - finish: long
  - pause: promise.effect_time
  - pause: promise.start_time
  - submit: {as: elsewhere, count: 6, payload: succeed}
  - wait: {job: elsewhere, is: succeeded}
  - add: {host: agent-1, may_fail: true}
  - submit: {as: back, host: agent-1, payload: succeed}
  - wait: {job: back, is: succeeded}
