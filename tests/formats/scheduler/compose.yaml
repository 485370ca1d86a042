x-gridquake:
  format: 1
  roles: {master: head, agent: [node-a]}
  links:
    - {from: agent, to: master, port: 7000}

x-host: &host
  image: toy

services:
  head: {<<: *host, command: [toy, master]}
  node-a: {<<: *host, hostname: node-a.example.org, environment: {TOY_SLOTS: 2}}
