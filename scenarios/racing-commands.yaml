description: Commands that contradict each other, sent at one moment, leave a job in one state or the other.
tests: view-matches-hosts
matrix:
  - {one: hold, other: release}
  - {one: suspend, other: continue}
  - {one: suspend, other: cancel}
  - {one: hold, other: cancel}
steps:
  - submit: contested
  - wait: {job: contested, is: running}
  - repeat:
      times: 3
      steps:
        - together:
            - $one: {job: contested, may_fail: true}
            - $other: {job: contested, may_fail: true}
  - settle
  - cancel: {job: contested, may_fail: true}
  - wait: {witness: contested, is: gone}
  - settle
  - submit: {as: bystander, payload: succeed}
  - wait: {job: bystander, is: succeeded}
