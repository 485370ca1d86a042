description: The master goes on answering when a submit host with a waiting job goes silent.
tests: no-hung-listener
steps:
  - submit: {as: filler, host: agent-1, count: size.slots}
  - wait: {job: filler, is: running}
  - submit: {as: waiting, host: agent-1, user: bob, payload: succeed}
  # The master gets time to hear of the job.
  - expect: {job: waiting, stays: queued, for: promise.start_time}
  - fault: {name: black-hole, on: submit}
  - pause: 2 * promise.reply_time
  - heal: all
  - finish: filler
  - wait: {job: waiting, is: succeeded}
