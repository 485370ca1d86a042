description: Failures to launch that are seen after a reconfigure may have come before it.
steps:
  - submit: {as: j0, payload: fail-to-launch, count: 7, user: bob}
  - submit: {as: j1, payload: fail-to-launch}
  - reconfigure: agent-3
