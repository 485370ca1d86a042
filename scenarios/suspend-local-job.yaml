description: Suspending a job on the submit host works, or is refused, whichever way the job is named.
# After Red Hat bug 862550: the daemon crashed; once fixed, it said "suspended" and did nothing.
tests: [no-daemon-crash, honest-ack, selectors-agree]
steps:
  - submit: {as: by-job, user: alice, traits: local}
  - submit: {as: by-cluster, user: bob, traits: local}
  - submit: {as: by-user, user: carol, traits: local}
  # This job shows that a real suspension can be seen.
  - submit: {as: ordinary, user: alice}
  - wait: {job: [by-job, by-cluster, by-user, ordinary], is: running}

  - suspend: ordinary
  - suspend: {job: by-job, by: job, may_fail: true}
  - suspend: {job: by-cluster, by: cluster, may_fail: true}
  - suspend: {job: by-user, by: user, may_fail: true}
  - settle

  - continue: ordinary
  - continue: {job: by-job, by: job, may_fail: true}
  - continue: {job: by-cluster, by: cluster, may_fail: true}
  - continue: {job: by-user, by: user, may_fail: true}
  - settle

  - finish: [by-job, by-cluster, by-user, ordinary]
  - wait: {job: [by-job, by-cluster, by-user, ordinary], is: succeeded}
