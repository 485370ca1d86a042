"""Kills runs at random moments, with each signal, and looks for anything that the runs left behind.

Usage: python ci/kill_runs.py [--runs 50] [--seed 0] [--at-once 2]

The script also checks that no result was lost, and that no cut-off history passes.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from gridquake.runtimes.docker.engine import connect

GRIDQUAKE = [sys.executable, "-m", "gridquake"]
PYTEST = [sys.executable, "-m", "pytest", "--gridquake-builtin", "--gridquake-scheduler=reference"]
# Each command is killed within the given seconds. That time covers a start, a run, a removal and the next start.
COMMANDS = [
    ([*GRIDQUAKE, "run", "healthy", "lost-reply", "lost-host", "--runtime=docker", "--jobs=1"], 12),
    ([*GRIDQUAKE, "run", "retry-loop", "bad-link", "--runtime=docker", "--jobs=2"], 12),
    ([*GRIDQUAKE, "run", "healthy", "lost-host", "--scheduler=slurm", "--jobs=1"], 10),
    ([*PYTEST, "--gridquake-runtime=docker", "-k", "healthy or lost"], 12),
    ([*GRIDQUAKE, "run", "restart-master", "lost-reply", "--runtime=local", "--jobs=1"], 5),
    ([*GRIDQUAKE, "load", "--time=20s", "--rate=5"], 6),
    ([*GRIDQUAKE, "run", "--repeat=50"], 3),
]
TO_END_S = 90


class Kill(NamedTuple):
    argv: list[str]
    after_s: float
    how: signal.Signals
    # Whether to signal the whole process group, as Ctrl-C in a terminal does.
    whole_group: bool


def left_by(folder: Path) -> list[str]:
    """Lists what a run left behind. The path of the run's own temporary folder marks everything that the run made."""
    engine, found = connect().api, []
    things = [*engine.containers(all=True), *engine.networks(), *(engine.volumes()["Volumes"] or ())]
    found += [it.get("Name") or it["Names"][0] for it in things if str(folder) in str(it["Labels"])]
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if str(folder) in process.environ().get("TMPDIR", ""):
                found.append(" ".join(process.cmdline()))
    temporary = [*folder.glob("tmp/*"), *folder.glob("tmp/gridquake-*/gridquake-*")]
    return found + [str(path) for path in temporary if path.name != f"gridquake-{os.getuid()}"]


def problems_in_results(folder: Path, how: signal.Signals) -> list[str]:
    problems = []
    for history in folder.glob("gridquake-out/*/history.jsonl"):
        if (saved := history.with_name("result.json")).exists():
            result = json.loads(saved.read_bytes())
            if result["verdict"] in ("violated", "error") and result["reason"] != "the run was interrupted":
                problems.append(f"{history.parent.name}: {result['verdict']}: {result['reason']}")
        elif how != signal.SIGKILL:
            problems.append(f"{history.parent.name} has no result")
        elif b'"ended"' not in history.read_bytes() and history.stat().st_size:
            status = subprocess.run([*GRIDQUAKE, "check", history], capture_output=True).returncode
            if status != 3:
                problems.append(f"`check` gave {status} for the cut-off {history.parent.name}")
    return problems


def carry_out(kill: Kill) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).joinpath("tmp").mkdir()
        places = {"cwd": folder, "env": os.environ | {"TMPDIR": str(folder / "tmp")}}
        with (folder / "log").open("wb") as log:
            run = subprocess.Popen(kill.argv, stdout=log, stderr=log, start_new_session=True, **places)
        time.sleep(kill.after_s)
        (os.killpg if kill.whole_group else os.kill)(run.pid, kill.how)
        try:
            problems = [] if run.wait(TO_END_S) else ["the run exited with 0"]
        except subprocess.TimeoutExpired:
            run.kill()
            problems = [f"the run had not ended after {TO_END_S} s"]
        if kill.how == signal.SIGKILL:
            subprocess.run([*GRIDQUAKE, "clean"], check=True, stdout=subprocess.DEVNULL, **places)
        # A helper process needs a moment to notice that its parent has gone.
        give_up_at = time.monotonic() + 5
        while (left := left_by(folder)) and time.monotonic() < give_up_at:
            time.sleep(0.2)
        if problems := [*problems, *(f"left: {it}" for it in left), *problems_in_results(folder, kill.how)]:
            print(kill, *problems, (folder / "log").read_text(errors="replace")[-1500:], sep="\n  ", flush=True)
            subprocess.run([*GRIDQUAKE, "clean"], stdout=subprocess.DEVNULL, **places)
        return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--runs", 50), ("--seed", 0), ("--at-once", 2)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    # A shell's background job ignores SIGINT, and the runs would inherit that setting.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    chance, kills = random.Random(options.seed), []
    for number in range(options.runs):
        argv, within_s = COMMANDS[number % len(COMMANDS)]
        for how in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            kills.append(Kill(argv, chance.uniform(0, within_s), how, how == signal.SIGINT or chance.random() < 0.5))
    with ThreadPoolExecutor(options.at_once) as threads:
        outcomes = list(zip(kills, threads.map(carry_out, kills), strict=True))
    clean = Counter(kill.how.name for kill, problems in outcomes if not problems)
    print(f"left nothing, of {options.runs} each: {dict(clean)}")
    return any(problems for _, problems in outcomes)


if __name__ == "__main__":
    sys.exit(main())
