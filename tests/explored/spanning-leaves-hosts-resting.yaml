description: A job that spans hosts fails to launch on them all, and each of them then rests.
steps:
  - submit: {as: unlucky, payload: fail-to-launch, spans: 2}
  - pause: 1.5 * promise.start_time
  - submit: {as: wide, spans: 2}
