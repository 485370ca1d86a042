# These are your hosts, and how each host is started. This example has one host, which plays every role.
x-gridquake:
  roles:
    master: host
    agent: host

services:
  host:
    build: .
    hostname: host
    init: true
    command: [sh, /opt/toy.sh, daemon]
