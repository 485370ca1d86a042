import json
import signal
import subprocess
import sys
import tempfile

import pytest
from docker.errors import APIError
from live_runs import long_run, things

from gridquake.runtimes.docker import leftovers
from gridquake.runtimes.docker.engine import connect, lasting_client

pytestmark = pytest.mark.needs_quiet
PYTEST = [sys.executable, "-m", "pytest", "--gridquake-scheduler=reference", "--gridquake-hosts=1"]


def test_a_second_interrupt_does_not_cut_the_cleaning_up_short(engine, tmp_path):
    with long_run(tmp_path / "run", "--runtime=docker", "--repeat=2", "--jobs=1") as run:
        run.process.send_signal(signal.SIGINT)
        while '"ended"' not in next(run.folder.glob("*/*/history.jsonl")).read_text():
            assert run.process.poll() is None
        run.process.send_signal(signal.SIGTERM)
        assert run.process.wait() == 130
    # The next run's cluster was there already.
    assert [it for it in connect().api.containers(all=True) if str(tmp_path) in str(it["Labels"])] == []
    assert (run.things(), list(tmp_path.glob("gridquake-*/gridquake-*"))) == (set(), [])
    assert (run.result()["verdict"], run.result()["reason"]) == ("error", "the run was interrupted")
    assert "<error" in (run.folder / "gridquake-out/junit.xml").read_text()


def test_pytest_removes_its_cluster_after_sigterm(engine, tmp_path):
    with long_run(tmp_path / "run", "--gridquake-runtime=docker", command=PYTEST) as run:
        assert run.things()
        run.process.terminate()
        assert run.process.wait() == pytest.ExitCode.INTERRUPTED
    assert (run.things(), run.result()["verdict"]) == (set(), "error")


def test_clean_removes_a_killed_run_and_spares_a_live_one_and_a_stranger(cli, engine, tmp_path, monkeypatch):
    with (
        long_run(tmp_path / "live", "--runtime=docker") as live,
        long_run(tmp_path / "killed", "--runtime=docker") as killed,
    ):
        its_things, left = live.things(), killed.things()
        stranger = connect().volumes.create(labels={"com.docker.compose.project": killed.project})
        clients = [subprocess.Popen(lasting_client(it.project, "events", "-ftype=plugin")) for it in (killed, live)]
        killed.process.kill()
        killed.process.wait()
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        assert set(json.loads(cli("clean", "--json").out)["removed"]) == left
        stranger.remove()
        assert (clients[0].wait(10), clients[1].poll()) == (-signal.SIGKILL, None)
        clients[1].kill()
        assert (killed.things(), live.things(), live.process.poll()) == (set(), its_things, None)
    assert cli("check", *killed.folder.glob("*/*/history.jsonl")).status == 3


def test_a_container_that_is_listed_after_its_removal_keeps_nothing_else_back(trial, monkeypatch):
    running, api = trial("docker", hosts=1), connect().api
    running.cluster.submit("succeed").wait("succeeded")
    project = running.run.call(lambda experiment: experiment.cluster.runtime.project.name)
    listed = api.containers(all=True, filters={"name": project})
    assert [api.inspect_container(it)["Config"].get("StopTimeout") for it in listed] == [None] * 6
    truly = api.containers
    with monkeypatch.context() as patch:
        patch.setattr(api, "containers", lambda **how: [*truly(**how), listed[0]])
        assert running.conclude().verdict != "error"
    assert [name for name in things() if name.startswith(project)] == []


def test_a_network_that_the_engine_has_miscounted_fails_no_run(trial, monkeypatch, capsys):
    def refuse(_):
        raise APIError("", explanation="network has active endpoints")

    running = trial("docker", hosts=1)
    running.cluster.submit("succeed").wait("succeeded")
    project = running.run.call(lambda experiment: experiment.cluster.runtime.project.name)
    with monkeypatch.context() as patch:
        patch.setattr(connect().api, "remove_network", refuse)
        patch.setattr(leftovers, "_RECOUNT_S", 0.3)
        assert running.conclude().verdict != "error"
    assert f"still counts endpoints in {project}_default" in capsys.readouterr().err
    leftovers.remove_project(project)
    assert [name for name in things() if name.startswith(project)] == []
