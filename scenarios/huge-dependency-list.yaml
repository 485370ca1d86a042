description: The master stays small and responsive while thousands of awaited jobs finish.
# After Grid Engine issue 2842: 21 jobs, each held on over 12,000 ids, took the master to 48 GB.
tests: [bounded-resources, no-hung-listener]
agents: 3
steps:
  - submit: {as: gate}                      # keeps the list unfinished until its waiters are in
  - submit: {as: many, count: size.huge-list, payload: trivial, after: gate}
  - submit: {as: waiters, count: size.huge-list-waiters, payload: succeed, after: many}
  - finish: gate
  - wait: {job: waiters, is: succeeded}
