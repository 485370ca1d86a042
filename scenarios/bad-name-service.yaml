description: The master goes on answering while its look-ups of names are slow, or fail.
tests: no-hung-listener
agents: 3
matrix: {fault: [slow-names, failing-names]}
steps:
  - fault: {name: $fault, on: master}
  - submit: {as: during, count: 6, payload: succeed, may_fail: true}
  - pause: 3 * promise.reply_time
  - heal: all
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
