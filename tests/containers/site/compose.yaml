# Laid over topologies/slurm/compose.yaml.
x-host: &host
  build: !reset null
  image: ${SITE_IMAGE}
  volumes: [shared:/shared]
  dns: 127.0.0.1
  dns_opt: [timeout:1, attempts:1]

services:
  master: *host
  submit-1:
    <<: *host
    ports: ["127.0.0.1::22"]
  agent-1: *host
  agent-2:
    <<: *host
    cap_add: [NET_ADMIN]

volumes:
  shared:
