description: A host waits to shut down for a job that spans it, and was stopped before its witness could speak.
steps:
  - submit: {as: wide, spans: 3}
  - suspend: wide
  - shutdown: agent-2
