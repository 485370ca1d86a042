description: Slurm with its default timers, to confirm a finding. Runs take minutes.
extends: slurm
timers_sped_up: 1
config:
  AuthInfo: cred_expire=120
  SlurmdTimeout: 300
  SlurmctldTimeout: 120
  MessageTimeout: 10
  KillWait: 30
  BatchStartTimeout: 10
  SchedulerParameters: sched_interval=60
