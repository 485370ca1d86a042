import os
import subprocess
import sys
import time


def histories(out, hash_seed, *options):
    command = [sys.executable, "-m", "gridquake", "run", "--rough-network", "--out", out, *options]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": hash_seed}, capture_output=True)
    found = [path.read_bytes() for path in sorted(out.glob("*/history.jsonl"))]
    assert found
    return found


def test_one_seed_gives_the_same_bytes_in_any_process(tmp_path):
    first = histories(tmp_path / "a", "1", "--seed=7")
    assert histories(tmp_path / "b", "2", "--seed=7") == first
    assert not set(histories(tmp_path / "c", "1", "--seed=8")) & set(first)


def test_a_run_does_not_depend_on_the_runs_before_it(cli, tmp_path):
    cli("run", "retry-loop", "stale-claim", "--out=after")
    cli("run", "stale-claim", "--out=alone")
    after, alone = (next(tmp_path.glob(f"{out}/stale-claim*/history.jsonl")) for out in ("after", "alone"))
    assert after.read_bytes() == alone.read_bytes()


def test_virtual_time_stands_still_between_calls(trial):
    run = trial()
    job = run.cluster.submit()
    job.wait("running")
    job.finish()
    time.sleep(0.5)
    assert job.state == "running"
