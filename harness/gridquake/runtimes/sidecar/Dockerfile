ARG BASE_IMAGE=debian:trixie-slim
ARG TOXIPROXY_IMAGE=ghcr.io/shopify/toxiproxy:2.11.0

FROM ${TOXIPROXY_IMAGE} AS toxiproxy

FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install -y --no-install-recommends python3 python3-pip && rm -rf /var/lib/apt/lists/*
RUN apt-get update && apt-get install -y --no-install-recommends nftables python3-nftables iproute2 libfaketime \
    && rm -rf /var/lib/apt/lists/*
ARG CLIENT_VERSION
RUN pip install --no-cache-dir --break-system-packages toxiproxy-python==${CLIENT_VERSION}
COPY --from=toxiproxy /toxiproxy /usr/local/bin/toxiproxy
COPY *.py /opt/sidecar/
RUN python3 -m compileall -q /opt/sidecar
WORKDIR /opt
CMD ["sleep", "infinity"]
