# Usage: sh start.sh [slurmctld|slurmd]. Writes the config, and keeps the daemon running as systemd would.
set -e
given=$(env | sed -n 's/^SLURM_SETTING_//p')
{
    # Slurm's keys ignore case, and must each stand once.
    echo "$given" | sed -n 's/^\([^=]*=\).*/^\1/p' | grep -ivf - /opt/cluster/slurm.conf
    echo "$given"
    [ -z "$GRIDQUAKE_BACKUP" ] || echo "SlurmctldHost=$GRIDQUAKE_BACKUP"
    echo "NodeName=$(echo "$GRIDQUAKE_AGENTS" | tr ' ' ,) CPUs=2 RealMemory=500"
    echo "PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP"
} >"$SLURM_CONF"
case $(sinfo --version) in
"slurm"*" 2"[0-3].*) ;;
*) echo CgroupPlugin=disabled >"${SLURM_CONF%/*}/cgroup.conf" ;;
esac

rm -f /run/munge/*
su -s /bin/sh -c munged munge
[ "$1" ] || exec sleep infinity
cd /var/log/slurm
ulimit -c unlimited 2>/dev/null || true
failures=0
# A container's uptime is the machine's, so a node must be told that it has just booted.
[ "$1" != slurmd ] || booted=-b
# One that never gets going has a bad config, and the container should say so by ending.
while began=$(date +%s); do
    "$1" -D $booted || true
    booted=
    [ $(($(date +%s) - began)) -lt 2 ] && failures=$((failures + 1)) || failures=0
    [ $failures -lt 5 ]
    sleep 0.5
done
