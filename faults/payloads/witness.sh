# Usage: sh witness.sh JOB WAITS ENDING BEAT_SECONDS
#
# This job records when it really ran, in a log beside this script. The job needs only sh and sleep. The ending
# `out-of-memory` also needs tail.
job=$1 waits=$2 ending=$3 beat_s=$4 here=${0%/*}
PATH=${PATH:+$PATH:}/usr/bin:/bin

log=$here/witness.log
# On a real site the folder is shared, and appends from two hosts to one file could garble it.
[ ! -e "$here/now" ] || { read -r host </proc/sys/kernel/hostname; log=$here/$host.host; }
# Hosts that are plain processes share the folder too. Each host's log is named after the host's first process.
if [ -e "$here/by-ancestor" ]; then
    pid=$$
    until [ -e "$here/$pid.log" ] || [ "$pid" -le 1 ]; do
        { read -r stat <"/proc/$pid/stat"; } 2>/dev/null && set -- ${stat##*) } && pid=$2 || pid=$$
    done
    log=$here/$pid.log
fi
# In a pack of hosts, the file `packed` names the variable that holds the host's name. Jobs in a pack record no beats,
# because there are too many jobs.
packed_on=
[ ! -e "$here/packed" ] || { read -r variable <"$here/packed"; eval "packed_on=\" @\$$variable\""; }

say() {
    [ "$1" != beat ] || [ -z "$packed_on" ] || return 0
    heard=
    [ ! -e "$here/now" ] || read -r heard <"$here/now"
    # Every container shares this clock, and reading it costs no fork.
    read -r now _ </proc/uptime
    # The file `now` holds the harness's time. It is now at least that late, whatever this host's clocks say.
    [ -z "$heard" ] || echo "clock $now $heard $(date +%s)" >>"$log"
    echo "$now $job $$ $*$packed_on" >>"$log"
}

# A plain `sleep` is vforked, and a shell that is stopped at that instant does not show as stopped.
pause() {
    sleep "$beat_s" &
    wait $!
}

is_wanted() {
    [ -d "$here/told" ] && [ ! -e "$here/told/$job" ]
}

[ "$waits" != stubbornly ] || trap '' TERM
if [ "$ending" = as-a-child ]; then say fork; else say start; fi
# Every loop ends when the run's folder is removed.
case $waits in
for-ever) while [ -d "$here/told" ]; do pause; done ;;
until-told | stubbornly) while is_wanted; do pause; say beat; done ;;
[0-9]*) while [ $((waits -= 1)) -ge 0 ] && is_wanted; do pause; say beat; done ;;
esac

case $ending in
as-a-child) exit ;;
kill-runner)
    # If we cannot signal the runner, nothing has failed, so record a success.
    kill -0 "$PPID" 2>/dev/null || { say exit 0; exit 0; }
    say exit 1
    kill -KILL "$PPID"
    exit 1 ;;
segfault)
    ulimit -c 0
    say exit 139
    kill -SEGV $$
    exit 139 ;;
out-of-memory)
    # Make the kernel kill this process, and not a daemon.
    echo 1000 >/proc/self/oom_score_adj
    say exit 137
    # tail keeps everything that it reads in memory while it looks for the end of a line.
    exec tail /dev/zero ;;
leave-child)
    sh "$0" "$job" for-ever as-a-child "$beat_s" </dev/null >/dev/null 2>&1 &
    pause
    ending=0 ;;
flood)
    lines=0
    while [ $((lines += 1)) -le 8192 ]; do printf '%01023d\n' $lines; done
    ending=0 ;;
esac
say exit "$ending"
exit "$ending"
