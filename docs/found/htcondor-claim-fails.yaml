description: A job whose host does not answer its claim is matched again once the host is back.
steps:
  - submit: {as: warm-up, host: agent-2, payload: succeed}
  - wait: {job: warm-up, is: succeeded}
  - pause: 4s
  - fault: {name: black-hole, on: agent-2, peers: submit}
  - submit: {as: stranded, host: agent-2, payload: succeed}
  - pause: 5s
  # This job makes the schedd rebuild its list of runnable jobs, while the other job waits for its claim.
  - submit: {as: bystander, host: agent-1, payload: succeed}
  - wait: {job: bystander, is: succeeded}
  # The schedd gives the claim up after 45 s.
  - pause: 50s
  - heal: all
  - wait: {job: stranded, is: succeeded}
