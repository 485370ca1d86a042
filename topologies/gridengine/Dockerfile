# On an image that has Grid Engine already, in Debian's layout, only the test cluster's set-up is added.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
USER root
# The packages' own set-up needs the build host's name to resolve, so start.sh makes the cluster instead.
RUN command -v sge_qmaster || { apt-get update \
    && echo 'gridengine-common shared/gridengineconfig boolean false' | debconf-set-selections \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        gridengine-master gridengine-exec gridengine-client elfutils \
    && rm -rf /var/lib/apt/lists/*; }
RUN for user in alice bob carol; do id "$user" || useradd --create-home "$user"; done
COPY start.sh settings /opt/cluster/
# The programs themselves come first: the wrappers on the usual path take eight times as long.
ENV SGE_ROOT=/var/lib/gridengine SGE_CELL=default PATH=/usr/lib/gridengine:$PATH
ENTRYPOINT ["sh", "/opt/cluster/start.sh"]
