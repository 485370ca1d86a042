description: A job that spans hosts is killed on a drained one, because it lost another.
steps:
  - submit: {as: j3, spans: 2, may_fail: true}
  - wait: {witness: j3, is: [running, gone], within: promise.start_time, may_fail: true}
  - drain: {host: agent-2, may_fail: true}
  - fault: {name: terminate-daemon, 'on': agent-3}
