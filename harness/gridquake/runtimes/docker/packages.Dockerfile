# Installs a folder's `packages` over its image, and keeps the image's config files.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY . /tmp/packages/
RUN set -- /tmp/packages/*; case $1 in \
    *.deb) apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        --reinstall --allow-downgrades -o Dpkg::Options::=--force-confold "$@" ;; \
    *) dnf install -y "$@" && rpm --upgrade --force "$@" ;; \
    esac
