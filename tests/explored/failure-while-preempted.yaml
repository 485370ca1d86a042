description: Attempts fail just as they are preempted, which the scheduler does not count against them.
steps:
  - submit: {as: backfill, payload: kill-runner, traits: fetched-work, host: agent-3, count: 120}
  - submit: other
  - suspend: {job: backfill, may_fail: true}
  - continue: {job: backfill, may_fail: true}
  - submit: {as: ranked, host: agent-3}
