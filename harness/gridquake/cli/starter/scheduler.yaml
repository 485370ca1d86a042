# This file has the least that a scheduler needs. Each further command, trait and promise lets more scenarios run.
description: A starting point; replace toy.sh with your scheduler.

daemons:
  toy: {role: master, process: toy.sh daemon$}

commands:
  submit: sh /opt/toy.sh submit "$@"       # "$@" is the job's command line
  status: sh /opt/toy.sh status
  cancel: sh /opt/toy.sh cancel "$TARGET"

output:
  submitted: '^job (?P<id>\S+)$'
  job: '^(?P<id>\S+) (?P<state>\S+)$'
  states: {queued: queued, running: running, succeeded: done, failed: failed, cancelled: cancelled}
  lists_ended_jobs: true

promises:
  effect_time: {value: 5s, basis: a cancel is one signal}
