# Your hosts, and how each is started. This example has one, which plays every role.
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
