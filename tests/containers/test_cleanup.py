import json
import signal
import subprocess
import sys
import time

import pytest

from gridquake.runtimes.docker.engine import connect


def ours():
    engine = connect()
    things = [*engine.containers.list(all=True, ignore_removed=True), *engine.networks.list(), *engine.volumes.list()]
    return {thing.name for thing in things if thing.name.startswith("gridquake-")}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_removes_its_cluster_and_keeps_its_history(engine, tmp_path, stop):
    (tmp_path / "long.yaml").write_text("steps:\n- submit: a\n- expect: {job: a, stays: [queued, running], for: 5m}")
    before = ours()
    with subprocess.Popen(
        [sys.executable, "-m", "gridquake", "run", "long.yaml", "--runtime=docker"], cwd=tmp_path
    ) as run:
        while run.poll() is None and not any("beat" in file.read_text() for file in tmp_path.glob("*/*/history.jsonl")):
            time.sleep(0.1)
        made = ours() - before
        run.send_signal(stop)
    assert run.returncode == 130
    assert made
    assert not made & ours()
    last = json.loads(next(tmp_path.glob("*/*/history.jsonl")).read_text().splitlines()[-1])
    assert (last["how"], last["reason"]) == ("error", "the run was interrupted")
