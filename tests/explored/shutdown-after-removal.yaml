description: A removal is still ending a job when its host is told to shut down.
steps:
  - submit: {as: job, count: 6, payload: ignore-sigterm}
  - wait: {job: job, is: running}
  - remove: agent-1
  - shutdown: agent-1
