description: A job starts in time after the master's clock has been ahead, and is put right.
steps:
  - fault: {name: clock-forward, on: master, for: 20s}
  - submit: {as: j1, payload: succeed}
  - pause: 3s
