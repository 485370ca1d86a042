description: A drain or a peaceful shutdown does the same by address as by name.
# After "condor_off using -name vs -addr" on condor-users, where some hosts had no valid name.
# In the reference topology, agent-3 is such a host.
tests: drain-by-address
agents: 3
matrix:
  - {order: drain, by: address, host: agent-3, then: up, undo: undrain}
  - {order: shutdown, by: address, host: agent-3, then: down, undo: start}
  - {order: drain, by: name, host: agent-1, then: up, undo: undrain}
  - {order: shutdown, by: name, host: agent-1, then: down, undo: start}
steps:
  - submit: {as: old, host: $host}
  - wait: {job: old, is: running}
  - $order: {host: $host, by: $by}
  - submit: {as: new, host: $host, payload: succeed}
  - finish: old
  - wait: {job: old, is: succeeded}
  - wait: {host: $host, is: $then}
  - expect: {job: new, stays: queued, for: promise.start_time}
  - $undo: {host: $host, by: $by}
  # This shows that only the command held the job back.
  - wait: {job: new, is: succeeded}
