description: The master goes on answering while look-ups of names are slow, or fail.
tests: no-hung-listener
agents: 3
matrix: {fault: [slow-names, failing-names]}
steps:
  - fault: {name: $fault, on: [master, agent-2]}
  # Daemons keep the addresses that they know. A new one has to look its master up.
  - fault: {name: restart-daemon, on: agent-2}
  - submit: {as: during, count: 6, payload: succeed, may_fail: true}
  - pause: 3 * promise.reply_time
  - heal: all
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
