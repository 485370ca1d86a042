description: Reconfiguring disturbs no job, and undoes no drain.
tests: [drain-by-address, no-needless-kill]
agents: 2
steps:
  - drain: agent-1
  - submit: {as: barred, host: agent-1, payload: succeed}
  - submit: {as: long, host: agent-2}
  - wait: {job: long, is: running}
  - repeat:
      times: 3
      steps:
        - together:
            - reconfigure: {host: queue}
            - submit: {as: load-$n, host: agent-2, count: 2, payload: succeed, may_fail: true}
  - expect: {job: barred, stays: queued, for: promise.start_time}
  - undrain: agent-1
  - finish: long
  - wait: {job: [barred, long], is: succeeded}
