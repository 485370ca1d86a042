"""The catalogue on real schedulers: `gridquake run` beside a fresh cluster for each scenario, one after another.

Usage: python benchmarks/catalogue.py [SCHEDULER...]
Ours runs in a shuffled order, and each verdict is set against the baseline's. It takes about 45 minutes.
"""

import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import msgspec
import psutil

from gridquake.planning.setup import choose
from gridquake.report import files
from gridquake.runner.run import run_scenario
from gridquake.scenario.catalogue import scenario_files
from gridquake.scenario.model import label
from gridquake.suites.selection import select
from gridquake.verdicts.result import Result

OUT = Path("gridquake-out/benchmarks")
PARTS = 2
Timed = tuple[float, list[Result]]


def one_after_another(scheduler: str, names: list[str]) -> Timed:
    setup, began = choose(scheduler, "docker", out=OUT / f"{scheduler}-baseline"), time.perf_counter()
    results = []
    for work in (work for name in names for work in select(name, setup)):
        results.append(run_scenario(setup, work.scenario))
        files.save(results[-1])
    return time.perf_counter() - began, results


def ours(scheduler: str, names: list[str]) -> Timed:
    options = [f"--scheduler={scheduler}", "--runtime=docker", f"--out={OUT / scheduler}", "--json"]
    argv, began = [sys.executable, "-m", "gridquake", "run", *names, *options], time.perf_counter()
    done = subprocess.run(argv, capture_output=True)
    return time.perf_counter() - began, msgspec.convert(json.loads(done.stdout)["results"], list[Result])


def verdicts(results: list[Result]) -> dict[str, str]:
    return {
        label(it.name, it.case): " ".join([it.verdict, *sorted({each.invariant for each in it.violations})])
        for it in results
        if it.verdict != "unsupported"
    }


def compare(title: str, baseline: Timed, measured: Timed, target: str) -> None:
    (baseline_s, expected), (took_s, found) = ((s, verdicts(results)) for s, results in (baseline, measured))
    differing = [name for name in expected | found if expected.get(name) != found.get(name)]
    print(
        f"{title}, {len(found)} runs: {took_s:.0f} s against {baseline_s:.0f} s, or {baseline_s / took_s:.1f}x", end=""
    )
    print(f" (target {target}); {len(differing)} verdicts differ", flush=True)
    for name in differing:
        print(f"  {name}: {expected.get(name)}, and then {found.get(name)}", flush=True)


def main(schedulers: list[str]) -> None:
    names = list(scenario_files())
    for scheduler in schedulers:
        # So that no build is timed.
        ours(scheduler, ["healthy", "rolling-upgrade"])
    # The baseline is timed in parts, which are added up. So few clusters do not crowd each other.
    with ThreadPoolExecutor(len(schedulers) * PARTS) as threads:
        baselines = [
            [threads.submit(one_after_another, it, names[n::PARTS]) for n in range(PARTS)] for it in schedulers
        ]
        psutil.cpu_percent()
    print(f"during the baselines the machine was {psutil.cpu_percent():.0f}% busy", flush=True)
    for scheduler, parts in zip(schedulers, baselines, strict=True):
        times, results = zip(*(part.result() for part in parts), strict=True)
        baseline = sum(times), [*chain(*results)]
        compare(f"the catalogue on {scheduler}", baseline, ours(scheduler, random.sample(names, len(names))), "4x")


if __name__ == "__main__":
    main(sys.argv[1:] or ["slurm", "htcondor"])
