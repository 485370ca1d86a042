description: A host on which no job will launch is not tried for ever.
tests: no-retry-loop
agents: 2
steps:
  - submit: {as: unlucky, host: agent-1, count: size.slots, payload: succeed, traits: launch-fails}
  - submit: {as: bystander, host: agent-2, payload: succeed}
  - wait: {job: bystander, is: succeeded}
  # The scheduler gets time for a first attempt.
  - expect: {witness: unlucky, stays: unstarted, for: promise.start_time}
  # The run goes on until the scheduler gives up, backs off, or is seen to loop.
  - settle
