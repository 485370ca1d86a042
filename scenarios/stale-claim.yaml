description: Backfill gets a slot soon after a higher-ranked job has left it.
# After "fetchwork vs. claim_worklife" on condor-users: a core sat idle for 55 minutes.
tests: no-stale-claim
steps:
  - submit: {as: ranked, host: agent-1, count: size.slots, traits: keeps-claim}
  - wait: {job: ranked, is: running}
  - submit: {as: backfill, host: agent-1, user: bob, payload: succeed, traits: fetched-work}
  # The backfill job is right to wait here, because its rank is too low.
  - wait: {job: backfill, is: queued}
  - finish: ranked
  - wait: {job: ranked, is: succeeded}
  - settle
  - wait: {job: backfill, is: succeeded}
