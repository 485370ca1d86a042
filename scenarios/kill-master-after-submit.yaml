description: Jobs that were acknowledged a moment before a crash are still there after it.
tests: no-lost-job
steps:
  - repeat:
      times: 5
      steps:
        - submit: early-$n
  - fault: {name: kill-daemon, on: queue}
  - heal: all
  # If the scheduler has forgotten a job, this job gets the forgotten job's id.
  - submit: later
  - finish: [early-1, early-2, early-3, early-4, early-5, later]
  - wait: {job: [early-1, early-2, early-3, early-4, early-5, later], is: succeeded}
