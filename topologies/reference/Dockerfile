# The build context is the package `gridquake.reference`.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install -y --no-install-recommends python3 python3-pip && rm -rf /var/lib/apt/lists/*
ARG GRPCIO=grpcio
ARG MSGSPEC=msgspec
RUN pip install --no-cache-dir --break-system-packages ${GRPCIO} ${MSGSPEC}
COPY . /opt/reference
RUN python3 -m compileall -q /opt/reference
# Children are started with vfork and exec, which need none of gRPC's care for forks.
ENV PYTHONPATH=/opt GRPC_ENABLE_FORK_SUPPORT=0
WORKDIR /var/lib/reference
