"""An engine that is remote, that dies or that hangs; and a Toxiproxy that dies."""

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from live_runs import GRIDQUAKE, LONG, long_run

from gridquake.runtimes.docker.engine import address, connect

pytestmark = pytest.mark.needs_quiet


@pytest.fixture
def tmp_path():
    """A short one, as sockets are made in it."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def remote(engine, tmp_path):
    """An environment whose `ssh` leads to the test's own engine, for as long as that file is there."""
    (ssh := tmp_path / "bin/ssh").parent.mkdir()
    ssh.write_text(f"#!/bin/sh\n[ -e {tmp_path}/up ] && exec docker --host {address()} system dial-stdio\n")
    ssh.chmod(0o755)
    (tmp_path / "up").touch()
    yield {"DOCKER_HOST": "ssh://localhost", "PATH": f"{ssh.parent}:{os.environ['PATH']}"}
    subprocess.run([*GRIDQUAKE, "clean"], env=os.environ | {"TMPDIR": str(tmp_path)}, check=True)


def signal_the_way_in(run, number):
    for process in psutil.Process(run.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "--host" in process.cmdline():
                process.send_signal(number)


@pytest.mark.long
def test_a_remote_engine_needs_no_port_and_its_death_is_an_error(remote, tmp_path):
    with long_run(tmp_path / "run", "--runtime=docker", environment=remote) as run:
        containers = connect().api.containers(filters={"name": run.project})
        assert (len(containers), [it["Ports"] for it in containers if it["Ports"]]) == (6, [])
        (tmp_path / "up").unlink()
        signal_the_way_in(run, signal.SIGKILL)
        assert run.process.wait(60) == 3
    assert (run.result()["verdict"], "the engine has gone" in run.result()["reason"]) == ("error", True)


@pytest.mark.long
def test_an_engine_that_hangs_is_an_error_and_no_hung_daemon(remote, tmp_path):
    with long_run(tmp_path / "run", "--runtime=docker", environment=remote) as run:
        way_in = psutil.Process(run.process.pid).children(recursive=True)
        signal_the_way_in(run, signal.SIGSTOP)
        try:
            assert run.process.wait(300) == 3
        finally:
            for process in way_in:
                with suppress(psutil.Error):
                    process.kill()
    assert (run.result()["violations"], "hangs" in run.result()["reason"]) == ([], True)


def test_a_toxiproxy_that_dies_is_an_error(engine, tmp_path):
    scenario, theirs = LONG + "- fault: {name: slow-link, on: agent-1}\n", {"COMPOSE_PROJECT_NAME": "theirs"}
    with long_run(tmp_path / "run", "--runtime=docker", scenario=scenario, environment=theirs) as run:
        kill = "for p in /proc/[0-9]*; do [ $(cat $p/comm) != toxiproxy ] || kill -9 ${p#/proc/}; done"
        connect().containers.get(f"{run.project}-agent-1-sidecar-1").exec_run(["sh", "-c", kill])
        assert run.process.wait(60) == 3
    assert (run.result()["verdict"], "Toxiproxy has died" in run.result()["reason"]) == ("error", True)
    assert run.things() == set()


def test_a_failed_cluster_is_kept_capped_and_closed_in_until_clean(engine, tmp_path):
    def gridquake(*arguments):
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        return subprocess.run([*GRIDQUAKE, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True)

    (tmp_path / "s.yaml").write_text("steps:\n- submit: a\n- run: {host: agent-1, command: echo clue >/clue; false}")
    try:
        ran = gridquake("run", "s.yaml", "--runtime=docker", "--hosts=1", "--keep-failed", "--json")
        assert gridquake("shell", "agent-1", "-c", "cat /clue").stdout == "clue\n"
        containers = connect().containers.list(filters={"name": json.loads(ran.stdout)["results"][0]["kept"]})
        assert len(containers) == 6
        for config in (container.attrs["HostConfig"] for container in containers):
            assert (config["Privileged"], config["Memory"] > 0, config["PidsLimit"] > 0) == (False, True, True)
            assert {it["HostIp"] for its in config["PortBindings"].values() for it in its} <= {"127.0.0.1"}
        assert {mount["Type"] for container in containers for mount in container.attrs["Mounts"]} == {"volume"}
    finally:
        removed = gridquake("clean").stdout
    assert all(container.name in removed for container in containers)
    assert "--keep-failed" in gridquake("shell").stderr
