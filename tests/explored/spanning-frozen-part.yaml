description: One host of a job that spans two is frozen.
steps:
  - fault: {name: freeze-daemon, on: agent-2}
  - submit: {as: j2, payload: succeed, spans: 2}
  - pause: {for: promise.host_timeout}
