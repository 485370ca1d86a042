"""Has `explore` look for each defect that virtual time can show, and checks what it writes. Takes a first seed."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from gridquake.scenario.model import load_scenarios
from gridquake.schedulers.reference import DEFECTS

_LIMIT_S = 60


def main(folder: str, first_seed: int) -> None:
    def gridquake(*arguments: object) -> Any:
        argv = [sys.executable, "-m", "gridquake", *map(str, arguments), "--json"]
        return json.loads(subprocess.run(argv, cwd=folder, capture_output=True, check=False).stdout)

    names, found = [name for name, defect in DEFECTS.items() if not defect.has_real_cost], []
    for number, name in enumerate(names):
        began, seed = time.monotonic(), first_seed + 10_000 * number
        hunt = gridquake("explore", f"--defect={name}", f"--seed={seed}", f"--time={_LIMIT_S}s", "--findings=1")
        took_s, (result,) = time.monotonic() - began, hunt["results"]
        if not (file := result["scenario_file"]):
            print(f"{name:<30} not found in {hunt['runs']} runs", flush=True)
            continue
        steps = len(load_scenarios(Path(folder, file))[0].steps)
        verdicts = [gridquake("run", file, *build)["results"][0]["verdict"] for build in ([f"--defect={name}"], [])]
        print(f"{name:<30} {took_s:5.1f} s {hunt['runs']:5} runs {steps:2} steps  {' and '.join(verdicts)}", flush=True)
        if took_s <= _LIMIT_S and verdicts == ["violated", "passed"]:
            found.append((took_s, steps))
    took_s, steps = (statistics.median(column) for column in zip(*found, strict=True))
    print(f"{len(found)} of {len(names)} found and shrunk in time; the medians are {took_s:.1f} s and {steps} steps")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(temporary, int(sys.argv[1]) if sys.argv[1:] else int(time.time()))
