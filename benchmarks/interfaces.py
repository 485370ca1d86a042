"""Times each way into gridquake, at its usual size and at ten times that. Needs no Docker."""

import sys
import tempfile
from pathlib import Path

from timing import GRIDQUAKE, cost_of, row

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest"]
ON_THE_REFERENCE = ["-c", "/dev/null", "--rootdir=.", "--gridquake-scheduler=reference"]
PYTHON_TEST = """
import pytest

@pytest.mark.parametrize("turn", range({tests}))
def test_it(cluster, turn):
    job = cluster.submit("run-until-told")
    job.wait("running")
    job.cancel()
    job.witness.wait("gone")
"""
JOBS = "steps: [submit: {{as: jobs, count: {count}, payload: succeed}}, wait: {{job: jobs, is: succeeded}}]"


def start_up(folder: Path) -> None:
    bare, ours = (cost_of(folder, *argv, runs=7) for argv in ([sys.executable, "-c", ""], [*GRIDQUAKE, "--help"]))
    row("gridquake --help", ours, f"Python: {bare.seconds:.3f} s", "200 ms", is_met=ours.seconds <= 0.2)
    (folder / "test_other.py").write_text("def test_it(): pass")
    bare, ours = (cost_of(folder, *PYTEST, *off, "test_other.py", runs=7) for off in (["-p", "no:gridquake"], []))
    beside = f"without the plugin: {bare.seconds:.3f} s"
    row("an unrelated pytest run", ours, beside, "50 ms more", is_met=ours.seconds - bare.seconds <= 0.05)


def commands(folder: Path) -> None:
    row("list scenarios", cost_of(folder, *GRIDQUAKE, "list", "scenarios"))
    row("run retry-loop", cost_of(folder, *GRIDQUAKE, "run", "retry-loop", "--out=one"))
    row("check on its history", cost_of(folder, *GRIDQUAKE, "check", next(folder.glob("one/*/history.jsonl"))))
    for count in (1000, 10_000):
        (folder / "jobs.yaml").write_text(JOBS.format(count=count))
        row(f"a scenario of {count:,} jobs", cost_of(folder, *GRIDQUAKE, "run", "jobs.yaml", runs=1))
    row("every scenario in sim", cost_of(folder, *GRIDQUAKE, "run"))
    row("the same, ten times over", cost_of(folder, *GRIDQUAKE, "run", "--repeat=10", runs=1))
    row("selftest, one seed", cost_of(folder, *GRIDQUAKE, "selftest", "--seeds=1", runs=1))


def through_pytest(folder: Path) -> None:
    scenarios = Path(__file__).resolve().parent.parent / "scenarios"
    row("every scenario through pytest", cost_of(folder, *PYTEST, scenarios, *ON_THE_REFERENCE, runs=1))
    for tests in (10, 100):
        (file := folder / f"test_{tests}.py").write_text(PYTHON_TEST.format(tests=tests))
        row(f"{tests} Python tests with `cluster`", cost_of(folder, *PYTEST, file, *ON_THE_REFERENCE, runs=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for part in (start_up, commands, through_pytest):
            part(Path(temporary))
