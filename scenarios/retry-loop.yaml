description: A job that crashes its runner is not retried for ever.
# After Arvados bug 22617: one container was started 10 times in 13 minutes.
tests: no-retry-loop
steps:
  - submit: {as: crasher, payload: kill-runner, traits: gets-requeued}
  - wait: {witness: crasher, is: gone}
  # The run goes on until the scheduler gives up, backs off, or is seen to loop.
  - settle
  - submit: {as: bystander, payload: succeed}
  # The host must still be fit for other work.
  - wait: {job: bystander, is: succeeded}
