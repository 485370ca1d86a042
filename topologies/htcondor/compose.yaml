# HTCondor from Debian: a central manager, a submit host and two execute hosts.
x-gridquake:
  roles:
    master: master
    submit: submit-1
    queue: submit-1
    agent: [agent-1, agent-2]
  links:
    - {from: agent, to: master, port: 9618}
    - {from: agent, to: submit, port: 9618}
    - {from: master, to: agent, port: 9618}
    - {from: master, to: submit, port: 9618}
    - {from: submit, to: agent, port: 9618}
    - {from: submit, to: master, port: 9618}

x-host: &host
  build: .
  init: true
  mem_limit: 1g
  volumes: [fetch-work:/var/spool/fetch-work]
  # With these settings a lost peer is noticed in seconds. By default that takes a quarter of an hour.
  sysctls:
    net.ipv4.tcp_keepalive_time: 2
    net.ipv4.tcp_keepalive_intvl: 1
    net.ipv4.tcp_keepalive_probes: 3
    net.ipv4.tcp_retries2: 5

x-agent: &agent
  <<: *host
  environment: {_CONDOR_DAEMON_LIST: MASTER STARTD}
  depends_on: [master]

services:
  master:
    <<: *host
    hostname: master.pool.test
    # The master runs no jobs, so it keeps the kernel's own time-outs.
    sysctls: {}
    networks: {default: {aliases: [master.pool.test]}}
    environment: {_CONDOR_DAEMON_LIST: MASTER COLLECTOR NEGOTIATOR}
  submit-1:
    <<: *host
    hostname: submit-1.pool.test
    environment: {_CONDOR_DAEMON_LIST: MASTER SCHEDD}
    # condor_procd finds a dead schedd's young shadows by reading their environments, as root can on a real host.
    # Without this right they live on, take their jobs' results with them, and the jobs run twice.
    cap_add: [SYS_PTRACE]
    depends_on: [master]
  agent-1:
    <<: *agent
    hostname: agent-1.pool.test
  agent-2:
    <<: *agent
    hostname: agent-2.pool.test

volumes:
  fetch-work:
