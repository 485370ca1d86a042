description: A daemon stands still for longer than anyone will wait for it, and then goes on.
tests: no-double-run
agents: 2
matrix:
  - {where: host_of, which: long}
  - {where: "on", which: queue}
steps:
  - submit: long
  - wait: {job: long, is: running}
  - fault: {name: freeze-daemon, $where: $which, for: 2 * promise.host_timeout}
  - settle
  - finish: long
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
