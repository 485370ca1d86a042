description: The master stays small and responsive while thousands of awaited jobs finish.
# After Grid Engine issue 2842: 21 jobs, each held on over 12,000 ids, took the master to 48 GB.
tests: [bounded-resources, no-hung-listener]
agents: 3
steps:
  # This job keeps the listed jobs from finishing until the jobs that wait for them are submitted.
  - submit: {as: gate}
  - submit: {as: many, count: size.huge-list, payload: trivial, after: gate}
  - submit: {as: waiters, count: size.huge-list-waiters, payload: succeed, after: many}
  - finish: gate
  - wait: {job: waiters, is: succeeded}
