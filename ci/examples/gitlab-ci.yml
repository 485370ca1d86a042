# .gitlab-ci.yml, for a project whose requirements.txt has gridquake,
# and whose pyproject.toml names its scheduler under [tool.gridquake].
chaos:
  image: python:3.13-trixie
  parallel: 2
  timeout: 30m
  services: [docker:27-dind]
  variables:
    DOCKER_HOST: tcp://docker:2376
    DOCKER_TLS_CERTDIR: /certs
    DOCKER_TLS_VERIFY: "1"
    DOCKER_CERT_PATH: /certs/client
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends docker-cli docker-compose docker-buildx
    - pip install -r requirements.txt
  script:
    - gridquake run --shard $CI_NODE_INDEX/$CI_NODE_TOTAL --out results
  artifacts:
    when: always
    paths: [results]
    reports:
      junit: results/junit.xml
