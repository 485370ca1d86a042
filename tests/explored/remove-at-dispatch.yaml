description: A job is on its way to a host that is removed, and is at once put back.
steps:
  - fault: {name: one-way-partition, on: master}
  - submit: {as: j2, host: agent-2}
  - remove: {host: agent-2}
  - add: {host: agent-2}
