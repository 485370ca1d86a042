description: A job that spans hosts is suspended while one of them, and not its first, is cut off.
steps:
  - submit: {as: wide, spans: 3}
  - wait: {job: wide, is: running}
  - fault: {name: black-hole, on: agent-1}
  - suspend: wide
  - pause: 1.5 * promise.effect_time
