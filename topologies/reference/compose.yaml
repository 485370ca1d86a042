# The reference scheduler. `docker compose up` starts it; gridquake also runs these hosts in virtual time.
x-gridquake:
  roles:
    master: master
    backup: backup
    submit: submit-1
    agent: [agent-1, agent-2, agent-3]
  links:
    - {from: agent, to: master, port: 7000}
    - {from: submit, to: master, port: 7000}
    - {from: master, to: agent, port: 7001}
    - {from: master, to: submit, port: 7001}

x-host: &host
  build:
    context: ${GRIDQUAKE_PACKAGE:-../../harness/gridquake}/reference
    dockerfile: ${GRIDQUAKE_TOPOLOGIES:-../../../topologies}/reference/Dockerfile
    args:
      GRPCIO: grpcio${GRPCIO_VERSION:+==$GRPCIO_VERSION}
      MSGSPEC: msgspec${MSGSPEC_VERSION:+==$MSGSPEC_VERSION}
  init: true
  mem_limit: 1g

x-agent: &agent
  <<: *host
  command: [python3, -m, reference, supervise, agent]
  environment: {REFERENCE_SLOTS: "2"}

services:
  master: &master
    <<: *host
    hostname: master
    command: [python3, -m, reference, supervise, master]
    ports: ["127.0.0.1::7000"]
    volumes: [state:/var/lib/reference]
  backup:
    <<: *master
    hostname: backup
    profiles: [backup]
  submit-1:
    <<: *host
    hostname: submit-1
    command: [python3, -m, reference, supervise, submit]
    environment: {REFERENCE_SLOTS: "4"}
  agent-1:
    <<: *agent
    hostname: agent-1
  agent-2:
    <<: *agent
    hostname: agent-2
  agent-3:
    <<: *agent
    # This is not a valid host name, so the master knows this host only by its address.
    hostname: agent_3

volumes:
  state:
