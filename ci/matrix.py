"""Runs every built-in scenario and sweep on the real schedulers, and writes the table in docs/findings.md.

Usage: python ci/matrix.py [--runs 1] [--out DIR]

Runs that are already in DIR are kept, so you can stop the script and start it again.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from gridquake.scenario.catalogue import scenario_files
from gridquake.suites.sweeps import SWEEPS

SCHEDULERS = {"htcondor": "HTCondor", "slurm": "Slurm", "gridengine": "Grid Engine"}
NAMES = [*scenario_files(), *SWEEPS]
PAGE = Path(__file__).parent.parent / "docs" / "findings.md"


def run(scheduler: str, runs: int, out: Path) -> list[dict]:
    options = [f"--scheduler={scheduler}", f"--repeat={runs}", f"--out={out / scheduler}", "--resume", "--json"]
    done = subprocess.run([sys.executable, "-m", "gridquake", "run", *NAMES, *options], stdout=subprocess.PIPE)
    return json.loads(done.stdout)["results"]


def cell(results: list[dict]) -> str:
    tried = [result for result in results if result["verdict"] != "unsupported"]
    counts = Counter(
        outcome
        for result in tried
        for outcome in dict.fromkeys(f"`{it['invariant']}`" for it in result["violations"]) or [result["verdict"]]
    )
    return ", ".join(f"{name} {count}/{len(tried)}" for name, count in counts.most_common()) or "unsupported"


def version(results: list[dict]) -> str:
    versions = (it for result in results for hosts in result["versions"].values() for it in hosts.values())
    return Counter(versions).most_common(1)[0][0].split()[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("gridquake-out/matrix"))
    options = parser.parse_args()
    write_table({scheduler: run(scheduler, options.runs, options.out) for scheduler in SCHEDULERS})


def write_table(results: dict[str, list[dict]]) -> None:
    rows = [["Scenario", *(f"{title} {version(results[name])}" for name, title in SCHEDULERS.items())]]
    rows += [["---"] * len(rows[0])]
    for name in NAMES:
        rows.append([f"`{name}`", *(cell([it for it in its if it["name"] == name]) for its in results.values())])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    PAGE.write_text(re.sub(r"(?s)(?<=<!-- matrix -->\n).*(?=<!-- end -->)", lambda _: table, PAGE.read_text()))
    print(table)


if __name__ == "__main__":
    main()
