"""Hosts as plain processes."""

import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from live_runs import is_alive, until

from gridquake.runner.steps import faults
from gridquake.runtimes.local.runtime import LocalRuntime

needs_toxiproxy = pytest.mark.skipif(not (shutil.which("toxiproxy-server") or os.getenv("CI")), reason="no Toxiproxy")
TOY = """
extends: ../toy
config_prefix: TOY_
config: {spool: ./spool}
local:
  master: exec sh "$GRIDQUAKE_FOLDER/toy.sh" daemon
commands:
  submit: sh "$GRIDQUAKE_FOLDER/toy.sh" submit "$@"
  status: sh "$GRIDQUAKE_FOLDER/toy.sh" status
  cancel: sh "$GRIDQUAKE_FOLDER/toy.sh" cancel "$TARGET"
"""


@pytest.mark.needs_quiet
@pytest.mark.parametrize(
    ("scenario", "defect", "invariant"),
    [
        ("leftover-child", "children-survive", "view-matches-hosts"),
        ("restart-agent[kill-daemon]", "agent-forgets-jobs", "no-double-run"),
        pytest.param(
            "lost-reply[queue,agent-1]", "unanswered-dispatch-retried", "no-double-run", marks=needs_toxiproxy
        ),
    ],
)
def test_a_defect_is_caught_where_the_clean_build_passes(cli, scenario, defect, invariant):
    ran = cli("run", scenario, "--runtime=local")
    assert ran.status == 0, ran.out
    assert invariant in cli("run", scenario, "--runtime=local", "--defect", defect, "--json").accused


def test_a_folder_may_use_it(cli, tmp_path):
    cli("init", "toy")
    assert "under `local`" in cli("run", "healthy", "--scheduler=toy", "--runtime=local").out
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/scheduler.yaml").write_text(TOY)
    ran = cli("run", "healthy", "--scheduler=mine", "--runtime=local")
    assert ran.status == 0, ran.out


@pytest.mark.parametrize(
    "step",
    [
        "submit: {as: a, payload: out-of-memory}",
        "fault: {name: full-disk, on: queue}",
        "fault: {name: own.yaml, on: queue}",
    ],
)
def test_what_could_harm_this_machine_is_unsupported(cli, tmp_path, step):
    (tmp_path / "own.yaml").write_text("{primitive: script, inject: 'true', check: 'true', undo: 'true'}")
    (tmp_path / "s.yaml").write_text(f"steps:\n  - {step}")
    assert cli("run", "s.yaml", "--runtime=local", "--json").results[0]["verdict"] == "unsupported"


@pytest.mark.needs_quiet
@pytest.mark.parametrize("fault", ["freeze-daemon", pytest.param("slow-link", marks=needs_toxiproxy)])
def test_a_fault_that_does_nothing_is_inconclusive(cli, tmp_path, monkeypatch, fault):
    async def do_nothing(*_):
        pass

    monkeypatch.setattr(LocalRuntime, "inject", do_nothing)
    monkeypatch.setattr(LocalRuntime, "heal", do_nothing)
    monkeypatch.setattr(faults, "CONFIRM_S", 0.1)
    (tmp_path / "s.yaml").write_text(f"steps:\n  - fault: {{name: {fault}, on: agent-1}}")
    (result,) = cli("run", "s.yaml", "--runtime=local", "--hosts=1", "--json").results
    assert (result["verdict"], "not seen to take effect" in result["reason"]) == ("inconclusive", True)


@pytest.mark.needs_quiet
def test_a_caller_without_the_secret_is_not_served(trial):
    master = trial("local", hosts=1).cluster.master
    call = '"$GRIDQUAKE_PYTHON" -m gridquake.reference call Status'
    assert "revision" in master.run(call).stdout
    assert "Method not found" in master.run(f"GRIDQUAKE_SECRET= {call}", may_fail=True).stderr


@pytest.mark.needs_quiet
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_load_run_that_is_stopped_leaves_no_process_and_no_folder(tmp_path_factory, how):
    out, temporary = tmp_path_factory.mktemp("out"), tmp_path_factory.mktemp("t")
    argv = [sys.executable, "-m", "gridquake", "load", "--hosts=1", "--rate=5", "--job-time=1m", f"--out={out}"]
    with subprocess.Popen(argv, env=os.environ | {"TMPDIR": str(temporary)}) as run:
        until(lambda: any('"beat"' in file.read_text() for file in out.glob("*/history.jsonl")))
        family = psutil.Process(run.pid).children(recursive=True)
        run.send_signal(how)
    assert len(family) > 10
    until(lambda: not any(map(is_alive, family)))
    # The user's own folder stays. After SIGKILL so does the run's lock, until the next run.
    (home,) = temporary.iterdir()
    assert [it.suffix for it in home.iterdir()] == [".lock"] * (how == signal.SIGKILL)
