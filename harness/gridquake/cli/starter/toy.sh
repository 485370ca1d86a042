# This script stands in for your scheduler, so that this folder runs without changes. Each job is a folder.
spool=${TOY_SPOOL:-/var/spool/toy}
mkdir -p "$spool" && cd "$spool" || exit
case $1 in
daemon)
    while sleep 0.1; do
        for state in $(grep -ls queued ./*/state); do
            job=${state%/*}
            echo running >"$state"
            { sh "$job/script" & echo $! >"$job/pid"; wait $! && echo done >"$job/end" || echo failed >"$job/end"; } &
        done
    done ;;
submit)
    shift
    job=$(mktemp -d XXXXXX) && echo "exec $*" >"$job/script" && echo queued >"$job/state" && echo "job $job" ;;
status)
    for job in *; do
        [ ! -e "$job/state" ] || echo "$job $(cat "$job/cancelled" "$job/end" "$job/state" 2>/dev/null | head -n 1)"
    done ;;
cancel)
    kill "$(cat "$2/pid")" && echo cancelled >"$2/cancelled" ;;
esac
