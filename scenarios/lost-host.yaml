description: A running job's host goes silent for so long that it is given up, and then comes back.
tests: [no-double-run, view-matches-hosts]
agents: 2
steps:
  - submit: stranded
  - wait: {job: stranded, is: running}
  - fault: {name: black-hole, host_of: stranded}
  - pause: promise.recovery_time
  # The scheduler gets time to rerun the job.
  - pause: promise.start_time
  - heal: all
  - settle
  - finish: stranded
  - wait: {job: stranded, is: succeeded}
