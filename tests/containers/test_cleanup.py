import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import pytest

from gridquake.runtimes.docker.engine import connect

pytestmark = pytest.mark.needs_quiet


def things():
    engine = connect()
    found = [*engine.containers.list(all=True, ignore_removed=True), *engine.networks.list(), *engine.volumes.list()]
    return {thing.name for thing in found}


@contextmanager
def long_run(folder):
    """Yields its process, and the names of what it has made."""
    folder.mkdir(exist_ok=True)
    (folder / "long.yaml").write_text("steps:\n- submit: a\n- expect: {job: a, stays: [queued, running], for: 5m}")
    command = [sys.executable, "-m", "gridquake", "run", "long.yaml", "--runtime=docker"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder.parent)}) as run:
        try:
            while run.poll() is None and not any("beat" in f.read_text() for f in folder.glob("*/*/history.jsonl")):
                time.sleep(0.1)
            project = max(folder.parent.glob("gridquake-*/*/compose.json"), key=lambda f: f.stat().st_mtime).parent.name
            yield run, {name for name in things() if name.startswith(project)}
        finally:
            if run.poll() is None:
                run.terminate()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_removes_its_cluster_and_keeps_its_history(engine, tmp_path, stop):
    with long_run(tmp_path / "run") as (run, made):
        run.send_signal(stop)
        assert run.wait() == 130
    assert made
    assert not made & things()
    last = json.loads(next(tmp_path.glob("run/*/*/history.jsonl")).read_text().splitlines()[-1])
    assert (last["how"], last["reason"]) == ("error", "the run was interrupted")


def test_clean_removes_a_killed_run_and_spares_a_live_one(cli, engine, tmp_path, monkeypatch):
    with long_run(tmp_path / "live") as (live, its_things), long_run(tmp_path / "killed") as (killed, left):
        killed.kill()
        killed.wait()
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        assert set(json.loads(cli("clean", "--json").out)["removed"]) == left
        assert (left & things(), its_things - things(), live.poll()) == (set(), set(), None)
