description: The master goes on answering when a job is made to wait on a deep, densely joined graph.
# Each rung waits for both jobs of the one before: 60 jobs, but a billion paths.
tests: no-hung-listener
steps:
  - submit: {as: left-0}
  - submit: {as: right-0}
  - repeat:
      times: 29
      steps:
        - submit: {as: left-$n, payload: succeed, after: [left-$previous, right-$previous]}
        - submit: {as: right-$n, payload: succeed, after: [left-$previous, right-$previous]}
  - submit: {as: top, payload: succeed, after: left-0}
  - depend: {job: top, after: [left-29, right-29]}
  - wait: {job: top, is: queued}
