# Installs Debian's Grid Engine on an image that has none. An image with only a part of its own Grid Engine is refused,
# because the tests would then pass on Debian's programs in the name of that image.
set -e
programs="sge_qmaster sge_execd qconf"
lacking=$(for name in $programs; do command -v "$name" >/dev/null || printf ' %s' "$name"; done)
[ "$lacking" ] || exit 0
own=$(find / -xdev \( -false $(printf ' -o -name %s' $programs) \) -xtype f -executable -print -quit)
if [ "$own" ] && [ ! "$PACKAGES_FOLLOW" ]; then
    echo "The image has $own, but these programs of Grid Engine are not on its PATH:$lacking."
    echo "Add them to the image or its PATH, or give their packages under 'packages' in scheduler.yaml."
    exit 1
fi

apt-get update
# The packages' own set-up needs the build host's name to resolve, so start.sh makes the cluster instead.
echo 'gridengine-common shared/gridengineconfig boolean false' | debconf-set-selections
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    gridengine-master gridengine-exec gridengine-client elfutils
rm -rf /var/lib/apt/lists/*
if [ "$own" ]; then
    # The folder's packages must bring what the image lacked.
    for name in $lacking; do find /usr -name "$name" ! -type d -delete; done
else
    # The folder's packages must replace all of these programs, or none of them.
    echo "$programs" >/opt/cluster/programs-from-debian
fi
