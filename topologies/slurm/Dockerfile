# On an image that has Slurm and MUNGE already, only the test cluster's config is added.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
USER root
ARG PACKAGES_FOLLOW
COPY install.sh /opt/cluster/
RUN sh /opt/cluster/install.sh
RUN for user in alice bob carol; do id "$user" || useradd --create-home "$user"; done \
    && install -d -o munge -g munge /run/munge && mkdir -p /etc/slurm /var/log/slurm /var/spool/slurm/state
# This key is not a secret. It is the same in every build, so that hosts of two builds can share one test cluster.
RUN seq 300 >/etc/munge/munge.key && chown munge /etc/munge/munge.key && chmod 400 /etc/munge/munge.key
COPY slurm.conf start.sh /opt/cluster/
ENV SLURM_CONF=/etc/slurm/slurm.conf
ENTRYPOINT ["sh", "/opt/cluster/start.sh"]
