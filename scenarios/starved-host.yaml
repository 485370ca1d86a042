description: The cluster works again after a host has been short of memory, descriptors or processor time.
tests: view-matches-hosts
agents: 2
matrix: {fault: [little-memory, few-descriptors, starved-cpu], host: [queue, agent-1]}
steps:
  - submit: {as: long, host: agent-1}
  - wait: {job: long, is: running}
  - fault: {name: $fault, on: $host}
  - submit: {as: during, count: 6, payload: succeed, may_fail: true}
  - pause: promise.start_time
  - heal: all
  - finish: long
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
