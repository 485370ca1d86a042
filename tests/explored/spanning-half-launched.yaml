description: A job that must not be rerun has started, though one of its parts failed to launch.
steps:
  - submit: {as: j0, spans: 2, count: 2, rerun: false, lasts: 5s}
  - pause: 6s
  - submit: {as: j1, host: agent-2, traits: launch-fails}
