description: A cancelled job that will not go is killed, and only then is its slot handed on.
tests: [honest-ack, no-oversubscription]
matrix: {payload: [ignore-sigterm, hang]}
steps:
  - submit: {as: stubborn, host: agent-1, count: size.slots, payload: $payload}
  - wait: {job: stubborn, is: running}
  - submit: {as: next, host: agent-1, count: size.slots}
  - cancel: stubborn
  - wait: {witness: stubborn, is: gone}
  - wait: {job: next, is: running}
  - finish: next
