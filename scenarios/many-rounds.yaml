description: The daemons do not grow with each job that passes through.
tests: bounded-resources
steps:
  - repeat:
      times: 3
      steps:
        - submit: {as: round-$n, count: size.many, payload: succeed}
        - wait: {job: round-$n, is: succeeded}
