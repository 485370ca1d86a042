description: A job on two hosts ends on both when it loses one.
tests: [view-matches-hosts, no-double-run]
agents: 2
steps:
  - submit: {as: whole, spans: 2, payload: succeed}
  - wait: {job: whole, is: succeeded}
  - submit: {as: wide, spans: 2}
  - wait: {job: wide, is: running}
  - fault: {name: power-off, host_of: wide, for: 2 * promise.host_timeout}
  - settle
  - finish: wide
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
