format: 1
accepted:
  - scenario: drain-by-address[shutdown,*]
    invariant: drain-by-address
    subject: host agent-*
    reason: Our admins shut hosts down by name.
