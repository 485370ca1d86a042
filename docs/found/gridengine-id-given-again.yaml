description: The ids of jobs that have just ended are not given again after the master's host reboots.
steps:
  - submit: {as: j1, payload: succeed, count: 4}
  - wait: {job: j1, is: succeeded}
  - fault: {name: reboot, on: master}
  - submit: {as: j2, payload: succeed, count: 8}
