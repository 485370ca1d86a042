description: A job starts in time after the master's clock has been ahead, and is put right.
steps:
  - fault: {name: clock-forward, on: master}
  - submit: {as: j1, payload: succeed}
  - wait: {job: j1, is: succeeded}
  - heal
  - submit: {as: j2, payload: succeed}
