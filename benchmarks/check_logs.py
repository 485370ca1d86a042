"""Times `gridquake check` on a large made-up log of each busy format, and on a folder of logs.

Usage: python benchmarks/check_logs.py [MEGABYTES]
Each job is submitted, starts once and ends, with the other lines that its daemon writes by default. One in
100,000 loops, and must be found.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

START = datetime(2026, 1, 5)
FILES = 40
ADDRESS = "<10.0.0.7:9618?addrs=10.0.0.7-9618&alias=node.example.org&noUDP&sock=startd_15_de02>"


def slurmctld(job: int, at: datetime, failed: bool, first: bool) -> str:
    head = f"[{at.isoformat(timespec='milliseconds')}]"
    return (
        f"{head} _slurm_rpc_submit_batch_job: JobId={job} InitPrio=4294 usec=402\n"
        * first
        + f"{head} sched: Allocate JobId={job} NodeList=node{job % 2500} #CPUs=1 Partition=main\n"
        f"{head} prolog_running_decr: Configuration for JobId={job} is complete\n"
        f"{head} _job_complete: JobId={job} WEXITSTATUS {99 * failed}\n{head} _job_complete: JobId={job} done\n"
    )


def job_events(job: int, at: datetime, failed: bool, first: bool) -> str:
    head = f"({job:03}.000.000) {at:%Y-%m-%d %H:%M:%S}"
    usage = "".join(f"\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  {kind} Usage\n" for kind in ("Run Remote", "Run Local"))
    end = (
        "007 {} Shadow exception!\n"
        if failed
        else "005 {} Job terminated.\n\t(1) Normal termination (return value 0)\n"
    )
    return (
        f"000 {head} Job submitted from host: {ADDRESS}\n...\n"
        * first
        + f"001 {head} Job executing on host: {ADDRESS}\n\tSlotName: slot1_1@node{job % 2500}\n...\n"
        f"{end.format(head)}{usage}\t0  -  Run Bytes Sent By Job\n\t0  -  Run Bytes Received By Job\n...\n"
    )


def reporting(job: int, at: datetime, failed: bool, first: bool) -> str:
    now = int(at.timestamp())
    steps = ["pending"] * first + ["sent", "delivered"]
    log = (
        f"{now}:job_log:{now}:{{}}:{job}:0:NONE:t:master:qm:0:1024:{now}:job.sh:u:u::defaultdepartment:sge:a message\n"
    )
    record = f"all.q:node{job % 2500}:u:u:job.sh:{job}:sge:0:{now}:{now}:{now}:{25 * failed}:{99 * failed}"
    return "".join(map(log.format, steps)) + f"{now}:acct:{record}{':0' * 28}:NONE:0:0:0\n{log.format('finished')}"


def sched_log(job: int, at: datetime, failed: bool, first: bool) -> str:
    head, slot = f"{at:%m/%d/%y %H:%M:%S} (pid:15)", f"slot1_1@node{job % 2500} {ADDRESS} for user"
    return (
        f"{head} Starting add_shadow_birthdate({job}.0)\n"
        f"{head} Started shadow for job {job}.0 on {slot}, (shadow pid = {job % 32000})\n"
        f"{head} Shadow pid {job % 32000} for job {job}.0 exited with status {4 if failed else 100}\n"
        f"{head} Match record ({slot}, {job}.0) deleted\n"
    )


def write(path: Path, lines_of: Callable[[int, datetime, bool, bool], str], size: int) -> int:
    """Returns how many jobs loop."""
    job = loops = written = 0
    with path.open("w") as file:
        while written < size:
            job += 1
            at, looping = START + timedelta(seconds=job * 0.37), job % 100_000 == 1
            loops += looping
            written += file.write("".join(lines_of(job, at, looping, not n) for n in range(8 if looping else 1)))
    return loops


def measure(name: str, path: Path, size: int, loops: int) -> None:
    began = time.perf_counter()
    check = subprocess.Popen(
        [sys.executable, "-m", "gridquake", "check", path, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    (result,) = json.load(check.stdout)["results"]
    usage, took_s = os.wait4(check.pid, 0)[2], time.perf_counter() - began
    assert len(result["violations"]) == loops
    rates = f"{size / 1e6 / took_s:.1f} MB/s ({size / 1e6 / (usage.ru_utime + usage.ru_stime):.1f} by processor time)"
    print(f"{name:<11} {size / 1e6:.0f} MB  {rates}  {usage.ru_maxrss / 1000:.0f} MB at most", flush=True)


def main() -> None:
    size = int(sys.argv[1] if len(sys.argv) > 1 else 1000) * 10**6
    for lines_of in (slurmctld, job_events, reporting, sched_log):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "log")
            measure(lines_of.__name__, path, size, write(path, lines_of, size))
    with tempfile.TemporaryDirectory() as folder:
        # The same jobs loop in each log, and a job is accused once.
        loops = [write(Path(folder, f"{number}.events"), job_events, size // FILES) for number in range(FILES)]
        measure("folder", Path(folder), size, loops[0])


if __name__ == "__main__":
    main()
