# On an image that has Grid Engine already, in Debian's layout, only the test cluster's set-up is added.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
USER root
ARG PACKAGES_FOLLOW
COPY install.sh /opt/cluster/
RUN sh /opt/cluster/install.sh
RUN for user in alice bob carol; do id "$user" || useradd --create-home "$user"; done
COPY start.sh settings /opt/cluster/
# The programs themselves come first: the wrappers on the usual path take eight times as long.
ENV SGE_ROOT=/var/lib/gridengine SGE_CELL=default PATH=/usr/lib/gridengine:$PATH
ENTRYPOINT ["sh", "/opt/cluster/start.sh"]
