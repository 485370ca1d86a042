"""The names by which users choose scenarios, folders and accepted findings."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from gridquake.report.terminal import describe
from gridquake.verdicts.result import Result

SCENARIO = "steps: [{submit: {as: a, payload: succeed}}, {wait: {job: a, is: succeeded}}]"
MATRIX = "matrix: {how: [succeed, fail]}\n" + SCENARIO.replace("payload: succeed", "payload: $how")
NOT_UTF8 = os.fsdecode(b"caf\xe9")


def test_a_folder_whose_name_is_not_utf8_serves_for_everything(cli):
    (folder := Path(NOT_UTF8)).mkdir()
    (folder / "scheduler.yaml").write_text("extends: reference")
    (folder / "s.yaml").write_text(MATRIX)
    ran = cli("run", folder / "s.yaml", "--scheduler", folder, "--out", folder / "out", "--json")
    assert [it["verdict"] for it in ran.results] == ["passed", "inconclusive"]
    assert len(cli("report", folder, "--json").results) == 2
    assert cli("check", folder / "out", "--json").results[0]["verdict"] in ("passed", "inconclusive")


def test_a_scenario_whose_own_name_is_not_utf8_is_refused(cli):
    Path(f"{NOT_UTF8}.yaml").write_text(SCENARIO)
    ran = cli("run", ".")
    assert (ran.status, "this name is not UTF-8" in ran.err) == (2, True)


def test_the_command_line_and_pytest_find_the_same_files(cli, pytester):
    for name in ("UP.YAML", "inner/Mixed.Yml", "folder.yaml/low.yaml", ".hidden/not.yaml"):
        (path := pytester.path / "scenarios" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SCENARIO)
    assert {it["name"] for it in cli("run", pytester.path / "scenarios", "--json").results} == {"UP", "Mixed", "low"}
    pytester.runpytest("--gridquake-scheduler=reference").assert_outcomes(passed=3)


@pytest.mark.parametrize("name", ["s.yaml", "old[1]/s[2].yaml"])
def test_a_cases_replay_runs_only_that_case(cli, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(MATRIX)
    replay = cli("run", name, "--json").results[1]["replay"]
    assert [it["case"] for it in cli(*shlex.split(replay)[1:], "--json").results] == [{"how": "fail"}]
    assert f"did you mean '{name}[fail]'" in cli("run", f"{name}[fial]").err


@pytest.mark.parametrize(
    ("scenario", "meant"),
    [
        ("retry-lop", "retry-loop"),
        ("my-own-tset", "my-own-test"),
        ("suspnd-local-*", "suspend-local-job"),
        ("drain-by-address[shutdwn,*]", "drain-by-address[shutdown,"),
        *((right, None) for right in ("retry-*", "drain-by-address[shutdown,*]", "link-sweep[*]", "not-run-today")),
    ],
)
def test_a_misspelt_scenario_in_an_accepted_finding_is_flagged(cli, scenario, meant):
    Path("my-own-test.yaml").write_text(SCENARIO)
    Path("known.yaml").write_text(f"accepted:\n- {{scenario: '{scenario}', invariant: honest-ack, reason: known}}")
    ran = cli("run", "my-own-test.yaml", "--known=known.yaml")
    flags = [line for line in ran.out.splitlines() if line.startswith("known.yaml:2: no built-in scenario")]
    assert (ran.status, [f"did you mean '{meant}" in flag for flag in flags]) == (0, [True] if meant else [])


def test_an_accepted_finding_copied_from_a_page_holds_in_any_locale(tmp_path):
    entry = "{scenario: healthy, invariant: honest-ack, subject: job\u00a0*, reason: caf\u00e9}"
    (tmp_path / "known.yaml").write_text(f"accepted: [{entry}]", encoding="utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    argv = [sys.executable, "-m", "gridquake", "run", "healthy", "--defect=cancel-dropped", "--known=known.yaml"]
    ran = subprocess.run(argv, cwd=tmp_path, env=ascii_only, capture_output=True, text=True)
    assert "accepted: caf\\xe9" in ran.stdout, ran.stderr


def test_the_listing_says_what_a_folder_can_run_and_what_it_lacks(cli):
    Path("mine").mkdir()
    Path("mine/scheduler.yaml").write_text("extends: slurm\ncommands: {suspend: , continue: }")
    listed = {it["name"]: it for it in json.loads(cli("list", "scenarios", "--scheduler=mine", "--json").out)}
    assert (listed["healthy"]["supported"], listed["suspend-local-job"]["supported"]) == (True, False)
    can, cannot = cli("list", "scenarios", "--scheduler=mine").out.split("It cannot run these:")
    assert ("  healthy " in can, "mine lacks the capability `suspend by job`" in cannot) == (True, True)


def test_a_built_in_scenario_that_needs_two_hosts_is_only_unsupported_on_the_starters_one(cli):
    cli("init", "toy")
    ran = cli("list", "scenarios", "--scheduler=toy")
    assert (ran.status, "lost-reply needs a second host" in ran.out) == (0, True), ran.err
    ran = cli("run", "lost-reply", "--scheduler=toy", "--json")
    assert {it["verdict"] for it in ran.results} == {"unsupported"}
    # In the user's own scenario, the same step is a mistake.
    Path("s.yaml").write_text("steps: [fault: {name: lost-reply, on: master, peers: agent}]")
    ran = cli("run", "s.yaml", "--scheduler=toy")
    assert (ran.status, "s.yaml:1: a host has no link to itself" in ran.err) == (2, True)


@pytest.mark.parametrize(("runtime", "is_shown"), [("docker", True), ("sim", False)])
def test_a_pass_on_a_real_cluster_names_the_versions(runtime, is_shown):
    result = Result(
        name="healthy", verdict="passed", runtime=runtime, versions={"slurmd": {"a": "22.05", "b": "23.02"}}
    )
    assert ("versions: slurmd 22.05; slurmd 23.02" in describe(result)) == is_shown
