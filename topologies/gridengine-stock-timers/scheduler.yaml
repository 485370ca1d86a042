description: Grid Engine with its default timers, to confirm a finding. Runs take minutes.
extends: gridengine
timers_sped_up: 1
config:
  load_report_time: "00:00:40"
  max_unheard: "00:05:00"
  scheduler_schedule_interval: "0:0:15"
  scheduler_flush_submit_sec: 0
  scheduler_flush_finish_sec: 0
promises:
  host_timeout: {value: 300s, basis: max_unheard}
  outage_time: {value: 300s, basis: "max_unheard: before that, a host is not even marked as unknown"}
