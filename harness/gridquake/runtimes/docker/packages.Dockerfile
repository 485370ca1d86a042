# Installs a folder's `packages` over its image, and keeps the image's config files.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}
COPY . /tmp/packages/
# The tests must not pass on Debian's daemons in the name of packages that hold only a part of the scheduler.
RUN [ -f /opt/cluster/programs-from-debian ] || exit 0; \
    files=$(for package in /tmp/packages/*.deb; do dpkg-deb --contents "$package"; done | grep -v ' \./etc/'); \
    for name in $(cat /opt/cluster/programs-from-debian); do \
        if echo "$files" | grep -q "^-..x.*/$name\$"; then own="$own $name"; else lacking="$lacking $name"; fi; \
    done; \
    [ "$own" ] && [ "$lacking" ] || exit 0; \
    echo "The packages hold$own, but not these programs of the scheduler:$lacking."; \
    echo "Add their packages under 'packages' in scheduler.yaml, or Debian's programs would be tested in their place."; \
    exit 1
RUN set -- /tmp/packages/*; case $1 in \
    *.deb) apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        --reinstall --allow-downgrades -o Dpkg::Options::=--force-confold "$@" ;; \
    *) dnf install -y "$@" && rpm --upgrade --force "$@" ;; \
    esac
