format: 1
description: Has every key.
adapter: command-line
extends:
image: toy:2
packages: []
config_prefix: TOY_
config: {beat: 1}
timers_sped_up: 10
users: [alice, bob]
logs: /var/log/toy
spool: /var/spool/toy
unfit_for: {clock: it is linked statically}
older: {image: "toy:1", config: {release: 1}}
packs:
  command: [toy, pack]
  size: 100
  process: toy agent {host}$
  host_variable: TOY_HOST
  master_port: 7000
  config: {beat: 10}
  promises: {host_timeout: {value: 60s, basis: six beats}}
local: {master: exec toy master, agent: exec toy agent}
upgrade_order: [master, agent]
evidence: {hang: toy stacks, crash: toy last-words}
capabilities: [placement, dependencies, no-rerun, spanning]
daemons:
  toy: {role: master, process: toy master$, probes: {query: toy status}, version: toy version}
commands:
  submit: toy submit "$@"
  status: toy status
  claims: toy claims
  setting: toy setting "$SETTING"
  cancel: {run: toy cancel "$TARGET", by: [job, user], admin: true, on: master}
  reconfigure: {run: toy reload, on: target, refuses: address, restarts: true}
output:
  submitted: '^job (?P<id>\d+)$'
  arrays: {index: "%i", job_id: "{cluster}.{index}", single_id: "{cluster}"}
  job: '^(?P<id>\S+) (?P<state>\S+)$'
  states: {queued: Q, running: R, succeeded: D}
  lists_ended_jobs: true
  claim: '^(?P<id>\S+) (?P<host>\S+) (?P<state>\S+)$'
  claim_states: {busy: B, idle: I}
  no_answer: cannot connect
  refused: ^denied
traits:
  launch-fails: {options: [--once], config: {retries: 1}, host_config: {wrapper: /none}, exit_status: 99}
sizes: {slots: 2}
promises:
  host_timeout: {setting: beat, times: 3, plus: 1s, otherwise: 9s, basis: three beats}
  idle_claim_time: {value: none, basis: claims are kept on purpose}
stock_findings:
  - {scenario: retry-loop, invariant: no-retry-loop, reason: It has no cap.}
vital_roles: [master]
