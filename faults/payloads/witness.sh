# Usage: sh witness.sh JOB until-told|at-once STATUS|kill-runner BEAT_SECONDS
#
# A job that keeps its own record, beside this script, of when it really ran. It needs only sh and sleep.
job=$1 waits=$2 ending=$3 beat_s=$4 here=${0%/*}
PATH=${PATH:+$PATH:}/usr/bin:/bin

log=$here/witness.log
# On a real site the folder is shared, and appends from two hosts to one file could garble it.
[ ! -e "$here/now" ] || { read -r host </proc/sys/kernel/hostname; log=$here/$host.host; }

say() {
    heard=
    [ ! -e "$here/now" ] || read -r heard <"$here/now"
    # Every container shares this clock, and reading it costs no fork.
    read -r now _ </proc/uptime
    # Having read the harness's time, we know that it is at least that late, whatever this host's clocks say.
    [ -z "$heard" ] || echo "clock $now $heard $(date +%s)" >>"$log"
    echo "$now $job $$ $*" >>"$log"
}

say start
while [ "$waits" = until-told ] && [ -d "$here/told" ] && [ ! -e "$here/told/$job" ]; do
    # A plain `sleep` is vforked, and a shell that is stopped at that instant does not show as stopped.
    sleep "$beat_s" &
    wait
    say beat
done

if [ "$ending" = kill-runner ]; then
    # If the runner is out of our reach, nothing has failed, and the record must not say otherwise.
    kill -0 "$PPID" 2>/dev/null || { say exit 0; exit 0; }
    say exit 1
    kill -KILL "$PPID"
    exit 1
fi
say exit "$ending"
exit "$ending"
