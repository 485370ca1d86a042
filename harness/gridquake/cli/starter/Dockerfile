# Install your scheduler here. gridquake needs only `sh` and `sleep` in the image.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
COPY toy.sh /opt/toy.sh
