description: The master goes on answering while it dispatches to hosts that have gone silent.
# After Grid Engine issue 2842: two such dispatches took both listener threads.
tests: no-hung-listener
agents: 3
steps:
  - submit: {as: warm-up-2, host: agent-2, payload: succeed}
  - submit: {as: warm-up-3, host: agent-3, payload: succeed}
  - wait: {job: [warm-up-2, warm-up-3], is: succeeded}   # connections are open, as in a working cluster
  - fault: {name: black-hole, on: [agent-2, agent-3]}
  - submit: {as: stranded-2, host: agent-2, payload: succeed}
  - submit: {as: stranded-3, host: agent-3, payload: succeed}
  - submit: {as: bystander, host: agent-1, payload: succeed}
  - wait: {job: bystander, is: succeeded}
  - expect: {witness: [stranded-2, stranded-3], stays: unstarted, for: promise.reply_time}
  - heal: all
  - wait: {job: [stranded-2, stranded-3], is: succeeded}
