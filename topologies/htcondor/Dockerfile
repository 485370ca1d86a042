# On an image that has HTCondor already, only the test pool's config is added.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
USER root
ARG PACKAGES_FOLLOW
COPY install.sh /opt/cluster/
RUN sh /opt/cluster/install.sh
RUN for user in alice bob carol; do id "$user" || useradd --create-home "$user"; done \
    && install -d -o condor -g condor /run/condor /run/lock/condor
COPY pool.conf /etc/condor/config.d/99-pool.conf
COPY fetch-work.sh /usr/local/libexec/fetch-work/fetch
RUN cd /usr/local/libexec/fetch-work && chmod 755 fetch && ln -s fetch reply && ln -s fetch exit \
    && install -d -m 777 /var/spool/fetch-work
ENTRYPOINT []
CMD ["condor_master", "-f"]
