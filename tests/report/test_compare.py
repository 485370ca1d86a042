"""What two folders of runs settle, and what they do not."""

import json

import pytest
from stories import Story

from gridquake.figures.model import Figures, Spread, Stage
from gridquake.history import events as e
from gridquake.report import files
from gridquake.report.suite import write_suite
from gridquake.verdicts.result import Result


def ignoring(*jobs, at=11):
    story = Story()
    for job in jobs:
        story.running(job).control(at, "suspend", job).beat(at + 6 + at / 10, job).succeed(30, job)
    return story


def obeying():
    return Story().running("job").control(11, "suspend", "job").process(12, "job", "stopped")


RUNS = {
    "x": lambda: (ignoring("job"), {}),
    ".": lambda: (obeying(), {}),
    "?": lambda: (obeying(), {"verdict": "inconclusive", "reason": "the machine stalled"}),
    "!": lambda: (obeying(), {"verdict": "error", "reason": "the harness failed"}),
    # It passes, and never puts honest-ack to the test.
    "-": lambda: (Story().running("job").succeed(1, "job"), {}),
    "w": lambda: (ignoring("job", "other"), {}),
}


@pytest.fixture
def compare(cli):
    def compare():
        ran = cli("compare", "old", "new", "--json")
        return ran.status, json.loads(ran.out)

    return compare


@pytest.fixture
def runs(keep):
    def runs(out, pattern, **fields):
        for seed, sign in enumerate(pattern):
            story, its = RUNS[sign]()
            keep(story, out, until=31, page=False, **{"seed": seed} | its | fields)

    return runs


@pytest.mark.parametrize(
    ("runtime", "old", "new", "found", "status"),
    [
        ("docker", ".", ".", None, 0),
        ("docker", ".", "x", "maybe-new", 3),
        ("docker", "..", "xx", "maybe-new", 3),
        ("docker", "...", "xxx", "new", 1),
        ("docker", "...", "xx.", "maybe-new", 3),
        ("docker", "---", "xxx", "new", 1),
        ("docker", "???", "xxx", "maybe-new", 3),
        ("docker", "x", ".", "maybe-fixed", 0),
        ("docker", "xxx", "...", "fixed", 0),
        ("docker", "xxx", ".?!", "maybe-fixed", 3),
        ("docker", "xxx", "???", "not-retested", 3),
        ("docker", "xxx", "---", "not-retested", 3),
        ("docker", "x..", ".xx", "unchanged", 0),
        ("docker", "x.....", "xxxxxx", "worse", 1),
        ("docker", "x", "w", "maybe-new", 3),
        ("docker", "xxx", "www", "new", 1),
        ("docker", "w", "x", "unchanged", 0),
        ("docker", "..", ".?", None, 3),
        ("docker", ".", "-", None, 3),
        ("sim", ".", "x", "new", 1),
        ("sim", "...", "..x", "new", 1),
        ("sim", ".", ".x", "maybe-new", 3),
        ("sim", "x", ".", "fixed", 0),
        ("sim", "x..", "...", "maybe-fixed", 0),
        ("sim", "x", "x", "unchanged", 0),
    ],
)
def test_what_the_counts_settle(runs, compare, runtime, old, new, found, status):
    runs("old", old, runtime=runtime, scheduler="slurm")
    runs("new", new, runtime=runtime, scheduler="./my-build")
    exit_status, comparison = compare()
    assert ([it["status"] for it in comparison["findings"]], exit_status) == ([found] if found else [], status)


def test_one_real_run_each_says_how_many_would_do(runs, cli):
    runs("old", ".")
    runs("new", "x")
    said = cli("compare", "old", "new").out
    assert "seen in 1 of 1 new runs against 0 of 1 old: to settle this, run each build 3 times (--repeat 3)" in said


def test_one_seed_run_three_times_is_one_run(runs, compare):
    runs("old", "xxx", runtime="sim", seed=1)
    runs("new", "...", runtime="sim", seed=2)
    assert [(it["status"], it["old"]["of"]) for it in compare()[1]["findings"]] == [("maybe-fixed", 1)]


def test_a_finding_is_the_same_whatever_its_jobs_hosts_and_times_and_though_accepted(keep, compare, tmp_path):
    keep(ignoring("j17").at(40, e.DaemonExited("agent", "a1")), "old", page=False)
    result = keep(ignoring("running", at=5).at(41, e.DaemonExited("agent", "a2")), "new", page=False)
    result.violations[0].accepted = "we know"
    files.save(result)
    status, comparison = compare()
    assert [(it["invariant"], it["status"], it["accepted"]) for it in comparison["findings"]] == [
        ("no-daemon-crash", "unchanged", "we know"),
        ("honest-ack", "unchanged", ""),
    ]
    assert status == 0


def test_an_old_finding_does_not_hide_a_new_one_of_the_same_invariant(keep, compare):
    keep(obeying().at(40, e.DaemonExited("agent", "a2")), "old", runtime="sim")
    keep(obeying().at(40, e.DaemonExited("master", "master")), "new", runtime="sim")
    status, comparison = compare()
    assert (status, [it["status"] for it in comparison["findings"]]) == (1, ["new", "fixed"])


@pytest.mark.parametrize(("old", "new", "found"), [("x", ".", "not-retested"), (".", "x", "maybe-new")])
def test_a_rewritten_scenario_neither_clears_nor_accuses_a_build(runs, compare, old, new, found):
    runs("old", old, runtime="sim", script="a")
    runs("new", new, runtime="sim", script="b")
    status, comparison = compare()
    assert (status, comparison["findings"][0]["status"], len(comparison["rewritten"])) == (3, found, 1)


def test_a_shorter_hunt_that_tests_fewer_invariants_settles_nothing(cli, compare):
    for out, runs in (("old", 10), ("new", 1)):
        cli("explore", f"--runs={runs}", "--jobs=1", f"--out={out}")
    assert compare()[0] == 3


def test_scenarios_that_are_no_longer_tested(runs, compare, tmp_path):
    for name in ("kept", "dropped", "exotic", "smaller"):
        runs("old", ".", name=name)
    runs("new", ".", name="kept")
    runs("new", ".", name="smaller", choices={"hosts": "1"})
    write_suite(tmp_path / "new", [Result(name="exotic", verdict="unsupported", reason="no trait", runtime="docker")])
    status, comparison = compare()
    assert status == 3
    assert {it["scenario"]: it["reason"] for it in comparison["no_longer_tested"]} == {
        "dropped in docker": "the test was not run",
        "exotic in docker": "unsupported: no trait",
        "smaller in docker": "the test was not run",
    }


def test_an_invariant_that_other_scenarios_still_test_is_only_listed(runs, compare):
    for out, pattern in (("old", "."), ("new", "-")):
        runs(out, pattern, name="one")
        runs(out, ".", name="two")
    status, comparison = compare()
    assert (status, [it["invariant"] for it in comparison["no_longer_tested"]]) == (0, ["honest-ack"])


def test_two_builds_in_one_folder_are_refused(runs, cli):
    runs("old", ".")
    for digest in "12":
        runs("new", ".", images={"master": f"toy@sha256:{digest}"})
    ran = cli("compare", "old", "new")
    assert (ran.status, "more than one build" in ran.err, "other images" in ran.err) == (2, True, True)


def test_a_defect_is_a_regression_and_taking_it_out_a_fix(cli):
    cli("run", "lost-host", "healthy", "--out=clean")
    cli("run", "lost-host", "healthy", "--out=broken", "--defect=rerun-without-fencing")
    forth, back = cli("compare", "clean", "broken"), cli("compare", "broken", "clean")
    assert (forth.status, "New (1)\n  lost-host in sim: no-double-run" in forth.out) == (1, True)
    assert (back.status, "Fixed (1)\n  lost-host in sim: no-double-run" in back.out) == (0, True)


@pytest.fixture
def loads(keep):
    def loads(out, milliseconds, noise=0.0, limited_by="", options="--rate 10", submits=10, recovery_s=1):
        for each in milliseconds:
            times = {"submit": Spread(100, 0, 0.001, each / 1000, 1, 1)}
            stage = Stage(name="after", since=0, until=10, times=times, submits=submits, limited_by=limited_by)
            stage.noise = {"submit.p95": noise}
            result = keep(obeying(), out, until=13, name="load", replay=f"gridquake load {options} --out {out}")
            result.load = Figures(stages=[stage], recovery_s=recovery_s)
            files.save(result)

    return loads


@pytest.mark.parametrize(
    ("new", "how", "found", "status"),
    [
        ([125, 130, 135], {}, [], 0),
        ([140, 145, 150], {}, [("submit.p95", "worse")], 1),
        ([40, 45, 50], {}, [("submit.p95", "better")], 0),
        ([100, 145, 190], {}, [], 0),
        ([145], {}, [("submit.p95", "maybe-worse")], 3),
        ([145], {"noise": 0.05}, [], 0),
        ([140, 145, 150], {"limited_by": "the machine was busy"}, [("submit.p95", "maybe-worse")], 3),
        ([110] * 3, {"submits": 8}, [("submits", "worse")], 1),
        ([110] * 3, {"recovery_s": None}, [("recovery", "worse")], 1),
        ([500] * 3, {"options": "--rate 99"}, [], 3),
    ],
)
def test_load_figures_change_only_beyond_their_noise(loads, compare, cli, new, how, found, status):
    loads("old", [100, 110, 120])
    loads("new", new, **how)
    exit_status, comparison = compare()
    assert ([(it["figure"], it["status"]) for it in comparison["load"]], exit_status) == (found, status)
    assert ("Load, beyond its noise" in cli("compare", "old", "new").out) == bool(found)
