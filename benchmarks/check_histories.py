"""Times `gridquake check` beside `json.loads` on each line, on three kinds of history. Each must pass."""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from long_histories import lengthen
from simulation import LONG_WAIT
from timing import GRIDQUAKE, Cost, cost_of, row

# Long and short jobs, commands on them and on a host, a lost host, failures and a crash.
BUSY = """
steps:
  - submit: {as: long, count: 3}
  - wait: {job: long, is: running}
  - submit: {as: short, count: 60, payload: succeed, user: bob}
  - suspend: long.0
  - wait: {witness: long.0, is: stopped}
  - pause: 3s
  - continue: long.0
  - drain: agent-2
  - submit: {as: doomed, count: 8, user: bob}
  - pause: 5s
  - cancel: {job: doomed, by: cluster}
  - undrain: agent-2
  - fault: {name: black-hole, on: agent-1, for: 8s}
  - submit: {as: bad, count: 4, payload: fail}
  - pause: 10s
  - fault: {name: kill-daemon, on: master}
  - pause: 2s
  - submit: {as: more, count: 40, payload: succeed}
  - pause: 10s
  - finish: long
  - wait: {job: more, is: succeeded}
  - wait: {job: long, is: succeeded}
"""
_MILLION = 10**6
_PARSE = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def main(folder: Path) -> None:
    (folder / "quiet.yaml").write_text(LONG_WAIT.replace("1h", "10m"))
    (folder / "busy.yaml").write_text(BUSY)
    runs = {"quiet": ["run", "quiet.yaml", "--hosts=5"], "busy": ["run", "busy.yaml", "--hosts=5"]}
    long = folder / "long.jsonl"

    def check(kind: str, length: int, runs: int) -> tuple[int, Cost]:
        # A command's peak memory starts from its parent's, which must stay small.
        with ProcessPoolExecutor(1) as apart:
            events = apart.submit(lengthen, next(folder.glob(f"{kind}/*/history.jsonl")), long, length).result()
        return events, cost_of(folder, *GRIDQUAKE, "check", long, runs=runs)

    for kind, arguments in {**runs, "load": ["load", "--time=10s"]}.items():
        cost_of(folder, *GRIDQUAKE, *arguments, f"--out={kind}", runs=1)
        events, million = check(kind, _MILLION, 3)
        parse_s = cost_of(folder, sys.executable, "-c", _PARSE, long).seconds
        beside = f"json.loads: {parse_s:.2f} s; {parse_s / million.seconds:.2f}x its speed"
        row(
            f"check, {events:,} events, {kind}", million, beside, "1x, aiming for 2x", is_met=million.seconds <= parse_s
        )
    # The load has the most jobs to remember.
    more, ten = check("load", 10 * _MILLION, 1)
    times = (ten.seconds / more) / (million.seconds / events)
    is_met = times <= 1.2 and ten.megabytes < 500
    row(f"check, {more:,} events, load", ten, f"{times:.2f}x the time an event", "1.2x, and 500 MB", is_met=is_met)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
