description: A job whose agent keeps crashing as it is launched is not left running behind the scheduler's back.
steps:
  - submit: {as: j1, host: agent-1, count: 2}
  - fault: {name: crash-loop, on: agent-1, for: 20s}
