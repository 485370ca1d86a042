description: One command on thousands of jobs reaches them all, and holds up nothing else.
tests: [honest-ack, no-hung-listener]
matrix: {by: [cluster, user, list]}
steps:
  - submit: {as: array, count: size.huge-array, user: bob, host: agent-1}
  - wait: {job: array.0, is: running}
  - cancel: {job: array, by: $by}
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
