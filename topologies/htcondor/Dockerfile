ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends condor \
    && rm -rf /var/lib/apt/lists/*
RUN for user in alice bob carol; do useradd --create-home "$user"; done \
    && install -d -o condor -g condor /run/condor /run/lock/condor
COPY pool.conf /etc/condor/config.d/99-pool.conf
CMD ["condor_master", "-f"]
