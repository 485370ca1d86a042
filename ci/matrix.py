"""Runs every built-in scenario on the real schedulers, and writes the table in docs/findings.md.

Usage: python ci/matrix.py [--runs 5] [--side-by-side 4] [--out DIR]
Runs that are already in DIR are kept, so it can be stopped and started again.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gridquake.scenario.catalogue import scenario_files

SCHEDULERS = {"htcondor": "HTCondor", "slurm": "Slurm", "gridengine": "Grid Engine"}
PAGE = Path(__file__).parent.parent / "docs" / "findings.md"
# It is the test of false alarms, so it gets twice the runs.
BASELINE = "healthy"


def run(scheduler: str, scenario: str, number: int, out: Path) -> list[dict]:
    saved = out / f"{scheduler}.{scenario}.{number}.json"
    if not saved.exists():
        command = [sys.executable, "-m", "gridquake", "run", scenario, f"--scheduler={scheduler}", "--json"]
        done = subprocess.run([*command, f"--out={out / scheduler}"], capture_output=True, text=True)
        if not done.stdout:
            raise SystemExit(done.stderr)
        saved.write_text(done.stdout)
    results = json.loads(saved.read_text())["results"]
    print(scheduler, scenario, number, outcome(results), file=sys.stderr, flush=True)
    return results


def outcome(cases: list[dict]) -> str:
    """Of one run, over all the cases of its scenario."""
    if broken := sorted({violation["invariant"] for case in cases for violation in case["violations"]}):
        return " and ".join(f"`{name}`" for name in broken)
    verdicts = {case["verdict"] for case in cases}
    return next(verdict for verdict in ("error", "inconclusive", "passed", "unsupported") if verdict in verdicts)


def cell(runs: list[list[dict]]) -> str:
    counts = Counter(map(outcome, runs))
    if set(counts) == {"unsupported"}:
        return "unsupported"
    skipped = sum(case["verdict"] == "unsupported" for case in runs[0])
    text = ", ".join(f"{name} {count}/{len(runs)}" for name, count in counts.most_common())
    return text + (f" ({skipped} of its {len(runs[0])} cases unsupported)" if skipped else "")


def version(runs: list[list[dict]]) -> str:
    versions = (v for cases in runs for case in cases for hosts in case["versions"].values() for v in hosts.values())
    return Counter(versions).most_common(1)[0][0].split()[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--side-by-side", type=int, default=4)
    parser.add_argument("--out", type=Path, default=Path("gridquake-out/matrix"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    work = [
        (scheduler, scenario, number)
        for number in range(1, 2 * options.runs + 1)
        for scenario in scenario_files()
        for scheduler in SCHEDULERS
        if number <= options.runs or scenario == BASELINE
    ]
    runs: dict[tuple[str, str], list[list[dict]]] = {}
    with ThreadPoolExecutor(options.side_by_side) as pool:
        for key, results in zip(work, pool.map(lambda key: run(*key, options.out), work), strict=True):
            runs.setdefault(key[:2], []).append(results)
    rows = [["Scenario", *(f"{title} {version(runs[name, BASELINE])}" for name, title in SCHEDULERS.items())]]
    rows += [["---"] * len(rows[0])]
    rows += [[f"`{s}`", *(cell(runs[scheduler, s]) for scheduler in SCHEDULERS)] for s in scenario_files()]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    PAGE.write_text(re.sub(r"(?s)(?<=<!-- matrix -->\n).*(?=<!-- end -->)", lambda _: table, PAGE.read_text()))
    print(table)


if __name__ == "__main__":
    main()
