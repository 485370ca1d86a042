import shlex
from itertools import combinations
from pathlib import Path

import pytest

from gridquake.planning.setup import choose
from gridquake.suites.sweeps import SWEEPS, sweep_scenarios


def cases(name, scheduler, seed=0, whole=False):
    return [scenario.case for scenario in sweep_scenarios(name, choose(scheduler, "docker", seed=seed), whole=whole)]


def pairs(some):
    return {pair for case in some for pair in combinations(case.items(), 2)}


@pytest.mark.parametrize("name", SWEEPS)
def test_the_clean_build_passes_the_whole_sweep(cli, name):
    results = cli("run", name, "--json").results
    assert {result["verdict"] for result in results} == {"passed"}
    assert [result["case"] for result in results] == cases(name, "reference", whole=True)


@pytest.mark.parametrize("scheduler", ["htcondor", "slurm", "gridengine"])
@pytest.mark.parametrize("name", ["link-sweep", "command-sweep"])
def test_a_sample_is_small_seeded_and_has_every_pair(name, scheduler):
    whole, sample = cases(name, scheduler, whole=True), cases(name, scheduler)
    assert pairs(sample) == pairs(whole)
    assert len(sample) < len(whole) / 2
    assert sample == cases(name, scheduler) != cases(name, scheduler, seed=1)


def test_a_sweep_has_only_what_the_scheduler_declares():
    assert {case["daemon"] for case in cases("restart-sweep", "slurm")} == {"slurmctld", "slurmd"}
    assert "shutdown" not in {case["command"] for case in cases("command-sweep", "slurm", whole=True)}


def test_a_sweep_with_no_case_says_why(cli):
    ran = cli("run", "upgrade-sweep", "--scheduler=slurm", "--json")
    assert (ran.status, "needs an `older` build" in ran.results[0]["reason"]) == (3, True)


def test_a_sweep_finds_a_defect_and_its_case_replays_alone(cli):
    found = next(
        r for r in cli("run", "restart-sweep", "--defect=ack-before-commit", "--json").results if r["violations"]
    )
    (again,) = cli(*shlex.split(found["replay"])[1:], "--json").results
    assert (again["case"], again["violations"]) == (found["case"], found["violations"])


def test_resuming_runs_only_what_is_missing_and_only_for_the_same_choices(cli):
    first = cli("run", "upgrade-sweep", "--json").results
    Path(first[3]["dir"], "result.json").write_text('{"cut": ')
    second = cli("run", "upgrade-sweep", "--resume", "--json").results
    assert [number for number, result in enumerate(second) if result != first[number]] == [3]
    assert cli("run", "upgrade-sweep", "--resume", "--defect=upgrade-drops-progress").status == 1


def test_a_file_brings_a_sweep_to_pytest(pytester):
    pytester.mkdir("scenarios").joinpath("upgrades.yaml").write_text("sweep: upgrade-sweep")
    pytester.runpytest("--gridquake-scheduler=reference", "-k", "held").assert_outcomes(passed=4, deselected=12)


def test_resuming_keeps_nothing_of_a_scenario_that_has_changed(cli):
    Path("s.yaml").write_text("steps: [submit: a, wait: {job: a, is: running, within: 5s}]")
    assert cli("run", "s.yaml").status == 0
    Path("s.yaml").write_text("steps: [submit: a, wait: {job: a, is: held, within: 5s}]")
    assert cli("run", "s.yaml", "--resume").status == 1
