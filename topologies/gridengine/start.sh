# Usage: sh start.sh [sge_qmaster|sge_execd]. Makes the cluster, and keeps the daemon running as systemd would.
set -e
common=$SGE_ROOT/$SGE_CELL/common

# Grid Engine needs each address to lead back to the very name that it came from.
for name in master submit-1 $GRIDQUAKE_AGENTS; do
    until found=$(getent ahostsv4 "$name"); do sleep 0.2; done
    echo "${found%% *} $name" >>/etc/hosts
done
sed -i 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf
echo master >"$common/act_qmaster"
chown sgeadmin "$common/act_qmaster"

# Prints a configuration with the `key value` lines on stdin in place of its own.
changed() {
    awk 'FILENAME == "-" { if ($1 !~ /^#/) given[$1] = $0; next }
         $1 in given { print given[$1]; delete given[$1]; next } { print }
         END { for (key in given) { print "unknown setting: " key >"/dev/stderr"; exit 1 } }' - "$1"
}

# Prints the `key value` lines of the settings that have this prefix, and then no other.
given() {
    env | awk -F= -v prefix="SGE_SETTING_$1" 'sub("^" prefix, "") && !/^SCHEDULER_/ {
        print tolower($1), substr($0, length($1) + 2) }'
}

make_spool() {
    defaults=/usr/share/gridengine/default-configuration
    { cat /opt/cluster/settings; given ""; } | changed "$defaults" >/tmp/global
    cp /tmp/global "$defaults"
    su -s /bin/sh -c "/usr/share/gridengine/scripts/init_cluster $SGE_ROOT $SGE_CELL /var/spool/gridengine/spooldb sgeadmin" sgeadmin
}

make_queue() {
    until qconf -sh >/dev/null 2>&1; do sleep 0.2; done
    qconf -ssconf >/tmp/stock
    { printf '%s\n' 'schedule_interval 0:0:1' 'flush_submit_sec 1' 'flush_finish_sec 1' 'job_load_adjustments NONE'
      given SCHEDULER_; } | changed /tmp/stock >/tmp/scheduler
    qconf -Msconf /tmp/scheduler
    for name in submit-1 $GRIDQUAKE_AGENTS; do qconf -ah "$name"; done
    qconf -as master,submit-1
    qconf -sq >/tmp/stock
    printf '%s\n' 'qname all.q' "hostlist $GRIDQUAKE_AGENTS" 'slots 2' 'load_thresholds NONE' 'shell /bin/sh' 'pe_list NONE' |
        changed /tmp/stock >/tmp/queue
    qconf -Aq /tmp/queue
}

case $1 in
sge_qmaster) [ -e /tmp/global ] || { make_spool; make_queue & } ;;
sge_execd) until qconf -sq all.q >/dev/null 2>&1; do sleep 0.2; done ;;
*) exec sleep infinity ;;
esac
ulimit -c unlimited 2>/dev/null || true
# SGE_ND keeps the daemon in the foreground.
while sleep "${pause:-0}"; do
    SGE_ND=1 "$1" || true
    pause=0.5
done
