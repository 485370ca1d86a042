description: A job starts in time after the master's clock has been ahead, and is put right.
steps:
  - pause: 10s
  - fault: {name: clock-forward, on: master, for: 20s}
  - pause: 2500ms
  - submit: {as: j1, payload: succeed}
