description: A job's result is kept after its connection to the submit host was reset for a second.
steps:
  - submit: {as: job, host: agent-1, traits: moves-files}
  - wait: {job: job, is: running}
  - fault: {name: reset-link, on: agent-1, peers: submit, for: 1s}
  - settle
  - finish: job
  - wait: {job: job, is: succeeded}
