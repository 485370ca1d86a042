description: The ids of jobs that have just ended are not given again after the master's host reboots.
steps:
  - submit: {as: j1, count: 4}
  - cancel: j1
  - wait: {job: j1, is: cancelled}
  - fault: {name: reboot, on: master}
  - submit: {as: j2, count: 8}
