description: A host is told to shut down before it has come back from the last time.
steps:
  - submit: {as: bystander, host: agent-2}
  - shutdown: {host: agent-1, may_fail: true}
  - start: {host: agent-1}
  - shutdown: {host: agent-1, may_fail: true}
