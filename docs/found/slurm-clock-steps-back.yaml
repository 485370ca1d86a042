description: An eligible job starts in time once there is room.
steps:
  - pause: {for: promise.host_timeout}
  - fault: {name: clock-forward, on: master}
  - submit: {as: j1, may_fail: true}
