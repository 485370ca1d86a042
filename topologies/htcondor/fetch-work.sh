#!/bin/sh
# This script is the startd's three hooks for fetched work. A job is a file, JOB@HOST.STATE, in a shared folder.
cd /var/spool/fetch-work || exit
host=$(cat /proc/sys/kernel/hostname) ad=$(cat)
job=$(echo "$ad" | sed -n 's/^FetchedJob = "\(.*\)"/\1/p')

case ${0##*/} in
fetch)
    for offer in *@"$host".queued *@.queued; do
        # Two slots may ask at once, and only one can win the rename.
        if mv "$offer" "${offer%.*}.offered" 2>/dev/null; then exec cat "${offer%.*}.offered"; fi
    done ;;
reply)
    [ "$1" = accept ] && state=running || state=queued
    for offer in "$job"@*.offered; do mv "$offer" "${offer%.*}.$state"; done ;;
exit)
    case $1:$ad in
    exit:*"ExitCode = 0"*) state=succeeded ;;
    exit:*) state=failed ;;
    *) state=queued ;;
    esac
    for offer in "$job"@*; do mv "$offer" "${offer%.*}.$state"; done ;;
esac
