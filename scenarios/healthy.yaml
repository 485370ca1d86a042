description: A mixed workload with no faults, which needs only submit, status and cancel.
tests: [no-lost-job, honest-ack, view-matches-hosts]
steps:
  - submit: {as: long, user: alice}
  - submit: {as: unwanted, user: bob}
  - wait: {job: [long, unwanted], is: running}
  - submit: {as: array, user: carol, count: 6, payload: succeed}
  - submit: {as: faulty, user: bob, payload: fail}
  - cancel: unwanted
  - wait: {job: unwanted, is: cancelled}
  - wait: {job: array, is: succeeded}
  - wait: {job: faulty, is: failed}
  - finish: long
  - wait: {job: long, is: succeeded}
