description: A job that crashes its runner is not retried for ever.
# After Arvados bug 22617: one container was started 10 times in 13 minutes.
tests: no-retry-loop
steps:
  - submit: {as: crasher, payload: kill-runner, traits: gets-requeued}
  - wait: {witness: crasher, is: gone}
  - settle                                  # until the scheduler gives up, backs off, or loops
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}   # and the host is still fit for other work
