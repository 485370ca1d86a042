"""Times whole commands, and prints each beside its baseline and its target."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

GRIDQUAKE = [sys.executable, "-m", "gridquake"]
# An installed package has its bytecode at hand.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(folder: Path, *argv: object, runs: int = 3) -> Cost:
    """The median time by the clock, and the peak memory. The command must succeed."""
    costs = [_once(folder, list(map(str, argv))) for _ in range(runs)]
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))


def _once(folder: Path, argv: list[str]) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen(argv, cwd=folder, env=_ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, argv)
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1000)


def row(what: str, cost: Cost, beside: str = "", target: str = "", *, is_met: bool = False) -> None:
    aim = f"  [target: {target}; {'met' if is_met else 'MISSED'}]" if target else ""
    print(f"{what:<50} {cost.seconds:7.3f} s {cost.megabytes:4.0f} MB  {beside}{aim}", flush=True)
