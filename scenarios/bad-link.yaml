description: Jobs start, run and end over a bad link to their host.
tests: [view-matches-hosts, no-double-run]
agents: 2
matrix:
  fault:
    - slow-link
    - jittery-link
    - narrow-link
    - lossy-link
    - bad-link
    - reset-link
    - stalled-link
    - one-way-partition
    - flapping-link
steps:
  - submit: {as: long, host: agent-1}
  - submit: {as: ending, host: agent-1}
  - wait: {job: [long, ending], is: running}
  - fault: {name: $fault, on: agent-1}
  - finish: ending
  - submit: {as: starting, host: agent-1, payload: succeed}
  - pause: promise.start_time
  - heal: all
  - finish: long
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
