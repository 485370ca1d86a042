description: A job's second host has launched it too, though no witness says so.
steps:
  - pause: 6s
  - submit: {as: j1, payload: trivial, spans: 2}
  - submit: {as: j2, payload: fail-to-launch, host: agent-2, count: 2}
