# Grid Engine from Debian: a master, a submit host and two execution hosts.
x-gridquake:
  roles:
    master: master
    submit: submit-1
    agent: [agent-1, agent-2]
  links:
    - {from: agent, to: master, port: 6444}
    - {from: submit, to: master, port: 6444}

x-host: &host
  build: .
  init: true
  mem_limit: 1g
  environment:
    GRIDQUAKE_AGENTS: ${GRIDQUAKE_AGENTS:-agent-1 agent-2}

services:
  master:
    <<: *host
    hostname: master
    command: [sge_qmaster]
  submit-1:
    <<: *host
    hostname: submit-1
  agent-1:
    <<: *host
    hostname: agent-1
    command: [sge_execd]
  agent-2:
    <<: *host
    hostname: agent-2
    command: [sge_execd]
