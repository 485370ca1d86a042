description: The master goes on answering while its clients hang up on it, or read slowly.
tests: no-hung-listener
matrix: {fault: [client-hangs-up, client-reads-slowly]}
steps:
  - submit: long
  - wait: {job: long, is: running}
  - fault: {name: $fault, on: submit, peers: master}
  - submit: {as: unheard, payload: succeed, may_fail: true}
  - cancel: {job: long, may_fail: true}
  - pause: 1.5 * promise.reply_time
  - heal: all
  - finish: long
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
