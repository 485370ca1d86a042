# Slurm from Debian: a controller, a submit host and two nodes.
x-gridquake:
  roles:
    master: master
    backup: backup
    submit: submit-1
    agent: [agent-1, agent-2]
  links:
    - {from: agent, to: master, port: 6817}
    - {from: submit, to: master, port: 6817}
    - {from: master, to: agent, port: 6818}

x-host: &host
  build: .
  init: true
  mem_limit: 1g
  environment:
    GRIDQUAKE_AGENTS: ${GRIDQUAKE_AGENTS:-agent-1 agent-2}

services:
  master: &master
    <<: *host
    hostname: master
    command: [slurmctld]
    volumes: [state:/var/spool/slurm/state]
  backup:
    <<: *master
    hostname: backup
    profiles: [backup]
  submit-1:
    <<: *host
    hostname: submit-1
  agent-1:
    <<: *host
    hostname: agent-1
    command: [slurmd]
  agent-2:
    <<: *host
    hostname: agent-2
    command: [slurmd]

volumes:
  state:
