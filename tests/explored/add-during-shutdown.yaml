description: Adding a host does not take back its shutdown.
steps:
  - submit: {as: j1, host: agent-1, may_fail: true}
  - shutdown: {host: agent-1, may_fail: true}
  - remove: {host: agent-1, may_fail: true}
  - add: {host: agent-1, may_fail: true}
