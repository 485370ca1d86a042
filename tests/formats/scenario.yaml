format: 1
description: Has every key, and every step.
tests: [no-lost-job]
agents: 3
groups:
  some: {percent: 40, at_least: 1}
config: {retry_cap: 2}
traits: [local]
faults: [black-hole]
backup: false
matrix: {by: [name, address]}
steps:
  - submit: {as: first, payload: run-until-told, user: bob, host: agent-1, rerun: false, options: [rank=1]}
  - repeat:
      times: 2
      steps:
        - submit: {as: later-$n, payload: succeed, lasts: 1s, count: size.slots, after: first, traits: [], spans: 1}
  - when: {acknowledged: suspend, steps: [pause: 100ms]}
  - wait: {job: first, is: running, within: 2 * promise.start_time, may_fail: false}
  - suspend: {job: first, by: job, may_fail: true}
  - continue: first
  - hold: later-1
  - release: later-1
  - depend: {job: later-2, after: [later-1]}
  - cancel: later-2.0
  - together: [drain: {host: agent-2, by: $by}, [reconfigure: master]]
  - expect: {witness: first, stays: running, for: 1s}
  - undrain: agent-2
  - shutdown: agent-2
  - start: agent-2
  - remove: agent-2
  - add: agent-2
  - fault: {name: fault.yaml, on: some, peers: master, as: slow}
  - heal: slow
  - fault: {name: freeze-daemon, host_of: first, daemon: agent, for: 100ms}
  - run: {host: master, command: "true", user: root}
  - finish: first
  - settle
