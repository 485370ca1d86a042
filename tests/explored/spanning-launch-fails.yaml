description: A job that spans hosts fails to launch on one, and the other is given more work.
steps:
  - submit: {as: wide, spans: 2}
  - pause: 1.5 * promise.start_time
  - submit: {as: unlucky, traits: launch-fails, host: agent-2}
  - submit: other
