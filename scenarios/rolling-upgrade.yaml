description: Jobs keep their states while the cluster is upgraded role by role.
tests: [no-lost-job, no-double-run]
agents: 2
steps:
  - submit: {as: done, host: agent-1, payload: succeed}
  - submit: {as: long, host: agent-2}
  - submit: {as: next, payload: succeed, after: long}
  - wait: {job: done, is: succeeded}
  - wait: {job: long, is: running}
  # The scheduler gets time to save its state. Another scenario tests late saves.
  - expect: {job: long, stays: running, for: promise.start_time}
  - fault: {name: upgrade, on: master}
  - fault: {name: upgrade, on: agent-1}
  - submit: {as: on-new, host: agent-1, payload: succeed}
  - finish: long
  - wait: {job: [on-new, next], is: succeeded}
  - fault: {name: upgrade, on: [agent-2, submit]}
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
