description: A part is killed because another could not be launched.
steps:
  - submit: {as: breaker, traits: launch-fails, host: agent-1}
  - submit: {as: job, spans: 3}
  - pause: 10s
