description: The master goes on answering while it dispatches to hosts that have gone silent.
# After Grid Engine issue 2842: two such dispatches took both listener threads.
tests: no-hung-listener
agents: 3
groups:
  silent: {percent: 10, at_least: 2}
steps:
  - submit: {as: warm-up-1, host: silent-1, payload: succeed}
  - submit: {as: warm-up-2, host: silent-2, payload: succeed}
  # The connections are now open, as they are in a working cluster.
  - wait: {job: [warm-up-1, warm-up-2], is: succeeded}
  - fault: {name: black-hole, on: silent}
  - submit: {as: stranded-1, host: silent-1, payload: succeed}
  - submit: {as: stranded-2, host: silent-2, payload: succeed}
  - submit: {as: bystander, host: agent-1, payload: succeed}
  - wait: {job: bystander, is: succeeded}
  - expect: {witness: [stranded-1, stranded-2], stays: unstarted, for: promise.reply_time}
  - heal: all
  - wait: {job: [stranded-1, stranded-2], is: succeeded}
