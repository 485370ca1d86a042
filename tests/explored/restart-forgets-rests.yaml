description: A restarted master does not know which hosts were resting.
steps:
  - submit: {as: first, traits: launch-fails, host: agent-1}
  - pause: 1s
  - fault: {name: kill-daemon, on: master, for: 0s}
  - submit: {as: second, host: agent-1}
  - pause: 10s
