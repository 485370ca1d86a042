# Usage: sh start.sh [slurmctld|slurmd|pack]. Writes the config, and keeps the daemon running as systemd would.
set -e
# Prints the name, the container and the port of each node in these packs.
packed() {
    printf '%s\n' "$@" | awk -F: '{ for (n = 0; n < $4; n++) print "agent-" $2 + n, $1, $3 + n }'
}
given=$(env | sed -n 's/^SLURM_SETTING_//p')
{
    # Slurm ignores the case of its keys, and each key may appear only once.
    printf '%s\n' "$given" | sed -n 's/^\([^=]*=\).*/^\1/p' | grep -ivf - /opt/cluster/slurm.conf
    printf '%s\n' "$given"
    [ -z "$GRIDQUAKE_BACKUP" ] || echo "SlurmctldHost=$GRIDQUAKE_BACKUP"
    [ "$GRIDQUAKE_PACKS" ] || echo "NodeName=$(echo "$GRIDQUAKE_AGENTS" | tr ' ' ,) CPUs=2 RealMemory=500"
    packed $GRIDQUAKE_PACKS | awk '{ print "NodeName=" $1, "NodeAddr=" $2, "Port=" $3, "CPUs=2 RealMemory=500" }'
    echo "PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP"
} >"$SLURM_CONF"
# slurmd loads a cgroup plugin even if nothing uses it, and the one for cgroup v2 cannot start without systemd.
# Before 24.05 it cannot be disabled, but the one for v1 does nothing until it is used. 20.11 has no such plugins.
case $(sinfo --version) in
"slurm"*" 1"?.* | "slurm"*" 20."*) ;;
"slurm"*" 2"[1-3].*) echo CgroupPlugin=cgroup/v1 >"${SLURM_CONF%/*}/cgroup.conf" ;;
*) echo CgroupPlugin=disabled >"${SLURM_CONF%/*}/cgroup.conf" ;;
esac

rm -f /run/munge/*
su -s /bin/sh -c munged munge
[ "$1" ] || exec sleep infinity
cd /var/log/slurm
ulimit -c unlimited 2>/dev/null || true
if [ "$1" = pack ]; then
    packed "$GRIDQUAKE_PACK" | while read -r node _ port; do
        { sed -E "s#^(SlurmdSpoolDir=.*|SlurmdLogFile=.*/slurmd)#\1-$node#" "$SLURM_CONF"
          echo "SlurmctldPort=$port"; echo "SlurmdPidFile=/run/$node.pid"; } >"/etc/slurm/$node.conf"
        SLURM_CONF=/etc/slurm/$node.conf slurmd -D -b -N "$node" &
    done
    exec sleep infinity
fi
failures=0
# A container's uptime is the machine's, so a node must be told that it has just booted.
[ "$1" != slurmd ] || booted=-b
# A daemon that never stays up has a bad config. The container then ends, so that the mistake is reported.
while began=$(date +%s); do
    "$1" -D $booted || true
    booted=
    [ $(($(date +%s) - began)) -lt 2 ] && failures=$((failures + 1)) || failures=0
    [ $failures -lt 5 ] || { echo "$1 has exited at each of its last $failures starts"; exit 1; }
    sleep 0.5
done
