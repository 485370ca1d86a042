"""Times each way into gridquake beside what it stands in for, in one run. Needs no Docker."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

GRIDQUAKE = [sys.executable, "-m", "gridquake"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]
LONG_WAIT = """
config: {heartbeat_s: 5, lease_s: 40}
steps:
  - submit: {as: job, payload: succeed}
  - expect: {host: master, stays: up, for: 1h}
"""


def median_s(work: Callable[[], object], runs: int = 5) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(runs))


def main(folder: Path) -> None:
    def command(*argv: object) -> Callable[[], object]:
        return lambda: subprocess.run(list(map(str, argv)), cwd=folder, check=True, stdout=subprocess.DEVNULL)

    def row(what: str, took_s: float, baseline: str = "", baseline_s: float = 0) -> None:
        beside = f"{baseline}: {baseline_s:.3f} s, or {baseline_s / took_s:.2f} times that" if baseline else ""
        print(f"{what:<42} {took_s:7.3f} s   {beside}", flush=True)

    row(
        "gridquake --help",
        median_s(command(*GRIDQUAKE, "--help")),
        "Python",
        median_s(command(sys.executable, "-c", "")),
    )
    (folder / "test_other.py").write_text("def test_it(): pass")
    bare_s = median_s(command(*PYTEST, "-p", "no:gridquake", "test_other.py"))
    row("an unrelated pytest run", median_s(command(*PYTEST, "test_other.py")), "without the plugin", bare_s)
    row("every scenario in sim", median_s(command(*GRIDQUAKE, "run")))
    scenarios = Path(__file__).parent.parent / "scenarios"
    options = ["-c", "/dev/null", f"--rootdir={folder}", "--gridquake-scheduler=reference"]
    row("the same through pytest", median_s(command(*PYTEST, scenarios, *options)))
    (folder / "hour.yaml").write_text(LONG_WAIT)
    hour_s = median_s(command(*GRIDQUAKE, "run", "hour.yaml", "--hosts=5", "--out=hour"), 3)
    row("an hour in sim: 5 hosts, 5 s heartbeats", hour_s, "real time", 3600)
    row(
        "unreachable-hosts in sim, 2,500 hosts",
        median_s(command(*GRIDQUAKE, "run", "unreachable-hosts", "--hosts=2500"), 1),
    )
    history = next(folder.glob("hour/*/history.jsonl"))
    with history.open() as lines:
        events = sum(1 for _ in map(json.loads, lines))
    parse = command(sys.executable, "-c", f"import json\nfor line in open({str(history)!r}): json.loads(line)")
    row(f"check, {events:,} events", median_s(command(*GRIDQUAKE, "check", history)), "json.loads", median_s(parse))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
