# On an image that has HTCondor already, only the test pool's config is added.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
RUN command -v condor_master || { apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends condor elfutils \
    && rm -rf /var/lib/apt/lists/*; }
RUN for user in alice bob carol; do id "$user" || useradd --create-home "$user"; done \
    && install -d -o condor -g condor /run/condor /run/lock/condor
COPY pool.conf /etc/condor/config.d/99-pool.conf
COPY fetch-work.sh /usr/local/libexec/fetch-work/fetch
RUN cd /usr/local/libexec/fetch-work && chmod 755 fetch && ln -s fetch reply && ln -s fetch exit \
    && install -d -m 777 /var/spool/fetch-work
USER root
ENTRYPOINT []
CMD ["condor_master", "-f"]
