"""Steps that used to hide a needless kill, in whole runs."""

import json
from pathlib import Path

import pytest

START = "submit: {as: job, host: agent-1%s}, wait: {job: job, is: running}"
RESTART = "fault: {name: kill-daemon, on: queue, for: 0s}, settle"


def run(cli, *steps, options=(), submit=""):
    Path("s.yaml").write_text(f"steps: [{', '.join([START % submit, *steps])}]")
    return cli("run", "s.yaml", "--defect=restart-kills-jobs", *options)


@pytest.mark.parametrize("step", ["drain: agent-1", "drain: agent-1, undrain: agent-1", "shutdown: agent-1"])
def test_a_closed_host_is_no_cause_for_a_kill(cli, step):
    assert "no-needless-kill" in run(cli, step, RESTART, options=["--json"]).accused


def test_the_result_says_what_native_options_left_unjudged(cli):
    ran = run(cli, RESTART, submit=", options: rank=1")
    assert (ran.status, "not judged: no-needless-kill)" in ran.out.splitlines()[0]) == (0, True)
    assert "give the step `touches: nothing`" in ran.out


def test_options_that_touch_nothing_are_judged(cli):
    assert run(cli, RESTART, submit=", options: rank=1, touches: nothing").status == 1


@pytest.mark.parametrize(
    ("touches", "message"),
    [("jbo", "did you mean 'job'"), ("[]", "give `nothing`"), ("[nothing, job]", "give either `nothing`")],
)
def test_a_mistake_in_touches_is_named(cli, touches, message):
    ran = run(cli, f"run: {{host: master, command: 'true', touches: {touches}}}")
    assert (ran.status, message in ran.err) == (2, True)


@pytest.mark.needs_quiet
def test_a_run_step_is_recorded_with_what_it_touches(cli):
    looks = [f"run: {{host: master, command: 'true', touches: {it}}}" for it in ("nothing", "[agent-2]")]
    later = "run: {host: master, command: 'true'}"
    ran = run(cli, *looks, RESTART, later, options=["--runtime=local", "--json"])
    assert "no-needless-kill" in ran.accused
    lines = map(json.loads, Path(ran.results[0]["dir"], "history.jsonl").read_text().splitlines())
    touched = [line.get("touches") for line in lines if line.get("type") == "shell-command"]
    assert touched == [{"jobs": [], "hosts": []}, {"jobs": [], "hosts": ["agent-2"]}, None]
