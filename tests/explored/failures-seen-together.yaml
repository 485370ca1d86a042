description: One look shows a failure to launch, and an attempt that did launch.
steps:
  - submit: {as: j1, user: carol, host: agent-1, may_fail: true}
  - submit: {as: j2, payload: fail-to-launch, user: carol, host: agent-1, may_fail: true}
  - fault: {name: restart-daemon, on: master}
  - submit: {as: j3, payload: exit-255, host: agent-1, may_fail: true}
  - wait: {witness: j3, is: [running, gone], within: promise.start_time}
  - hold: {job: j1, by: user, may_fail: true}
  - submit: {as: j4, payload: fail-to-launch, host: agent-1, may_fail: true}
