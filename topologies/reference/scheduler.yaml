description: gridquake's own small scheduler, with defects that can be switched on.
adapter: reference
config_prefix: REFERENCE_
spool: /var/lib/reference
older: {config: {release: 1}}

daemons:
  master: {role: master, process: '-m (gridquake\.)?reference master$'}
  agent: {role: agent, process: '-m (gridquake\.)?reference agent$'}
  submit: {role: submit, process: '-m (gridquake\.)?reference submit$'}

local:
  master: GRPC_ENABLE_FORK_SUPPORT=0 exec "$GRIDQUAKE_PYTHON" -m gridquake.reference supervise master
  agent: GRPC_ENABLE_FORK_SUPPORT=0 exec "$GRIDQUAKE_PYTHON" -m gridquake.reference supervise agent
  submit: GRPC_ENABLE_FORK_SUPPORT=0 exec "$GRIDQUAKE_PYTHON" -m gridquake.reference supervise submit

packs:
  command: [python3, -m, reference, pack]
  size: 500
  process: -m reference pack$
  host_variable: GRIDQUAKE_HOST
  master_port: 7000
  # With these settings, 2,500 hosts send 250 heartbeats a second.
  config: {heartbeat_s: 10, lease_s: 40}

traits:
  local: local=true
  keeps-claim: keep_claim=true
  fetched-work: rank=0
  gets-requeued: {}
  # A job's output goes to the agent's own log.
  keeps-output: {}
  launch-fails: {host_config: {job_wrapper: /no/such/wrapper}}

sizes:
  slots: 2
  huge-array: 2000
  many: 100
  huge-list: 12100
  huge-list-waiters: 21

promises:
  reply_time: {value: 2s, basis: no request waits for another host}
  effect_time: {setting: heartbeat_s, plus: 1.5s, basis: orders arrive with the next heartbeat at the latest}
  start_time: {setting: heartbeat_s, plus: 1.5s, basis: orders arrive with the next heartbeat at the latest}
  recovery_time: {setting: lease_s, plus: 1s, basis: an agent tries again twice in each lease}
  host_timeout: {setting: lease_s, plus: 1s, basis: the lease and the fencing margin}
  outage_time: {value: 2s, basis: a lease outlasts one heartbeat that is lost}
  idle_claim_time: {setting: keep_claim_s, plus: 1s, basis: an idle claim is released at the next tick}
  fencing_time: {value: 0s, basis: an agent kills its jobs before the master may rerun them}
  durable_time: {value: 0s, basis: each change is on disk before it is acknowledged}
  suspended_reruns: {value: 0, basis: a suspended job whose attempt ends is held}
  retry_cap: {setting: retry_cap, basis: the job then fails}
  host_failure_cap: {setting: host_failure_cap, basis: the host then rests}
  retry_backoff: {setting: host_rest_s, basis: the shortest rest}
  memory_growth: {value: 64MiB, basis: buffers and SQLite's cache}
  descriptor_growth: {value: 128, basis: a connection to each host}
  memory_per_job: {value: 8KiB, basis: a job's records and its edges in the dependency graph}
