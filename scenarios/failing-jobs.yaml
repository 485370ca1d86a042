description: A job that fails, however it does, is not shown as having succeeded, and harms no other.
tests: [view-matches-hosts, no-needless-kill]
matrix: {payload: [exit-255, segfault, out-of-memory]}
steps:
  - submit: {as: neighbour, host: agent-1}
  - wait: {job: neighbour, is: running}
  - submit: {as: failing, host: agent-1, payload: $payload}
  - wait: {witness: failing, is: gone}
  - wait: {job: failing, is: [failed, held]}
  - finish: neighbour
  - wait: {job: neighbour, is: succeeded}
