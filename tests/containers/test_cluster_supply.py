import shutil

import pytest
from live_runs import long_run

from gridquake.runtimes.docker import images

TESTS = """
import os, pytest

def run(cluster, command):
    cluster.submit("succeed").wait("succeeded")
    return cluster.agents[0].run(command).stdout

def test_first(cluster):
    assert run(cluster, "echo $MARK; touch /mess") == "old\\n"

def test_second(cluster):
    run(cluster, "! test -e /mess")

@pytest.fixture
def another_build(monkeypatch):
    monkeypatch.setenv("MARK", "new")

def test_third(another_build, cluster):
    assert run(cluster, "echo $MARK") == "new\\n"
"""


@pytest.fixture
def toy(cli, engine, tmp_path):
    """Adds these lines to the hosts of the starting folder."""

    def make(lines):
        cli("init", tmp_path / "toy")
        file = tmp_path / "toy/compose.yaml"
        file.write_text(file.read_text().replace("    build: .\n", f"    build: .\n    {lines}\n", 1))
        return file

    return make


def test_a_cluster_that_started_early_is_new_and_of_the_current_build(toy, pytester):
    folder = toy("environment: {MARK: '${MARK:-old}'}").parent
    pytester.makepyfile(TESTS)
    pytester.runpytest(f"--gridquake-scheduler={folder}").assert_outcomes(passed=3)


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ("privileged: true", "is privileged"),
        ("volumes: ['/var/run/docker.sock:/x']", "an engine's socket"),
        ("volumes: ['/run:/x']", "an engine's socket"),
        ("volumes: ['/run/user/1000:/x']", "an engine's socket"),
        ("volumes_from: ['container:other']", "outside the cluster"),
        ("network_mode: host", "this machine's namespace"),
    ],
)
def test_a_service_that_could_reach_this_machine_is_refused(toy, cli, tmp_path, lines, complaint):
    file = toy(lines)
    line = next(number for number, text in enumerate(file.read_text().splitlines(), 1) if lines in text)
    ran = cli("run", "healthy", "--scheduler=toy")
    assert (ran.status, f"compose.yaml:{line}: " in ran.err, complaint in ran.err) == (2, True, True)
    assert not (tmp_path / "gridquake-out").exists()


def test_a_run_that_cannot_see_a_live_runs_lock_leaves_it_alone(cli, engine, tmp_path, monkeypatch):
    with long_run(tmp_path / "live", "--runtime=docker") as live:
        # As a second CI job would find it: the same path and host name, and another folder.
        its_things, home = live.things(), next(tmp_path.glob("gridquake-*"))
        hidden = home.rename(tmp_path / "hidden")
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
        cli("clean")
        assert live.things() == its_things
        shutil.rmtree(home)
        hidden.rename(home)


def test_an_image_changes_with_a_nested_file_and_with_an_image_that_it_copies_from(tmp_path, monkeypatch):
    def digest():
        return images._digest(tmp_path, tmp_path / "Dockerfile", "FROM base\nCOPY --from=nightly /a /a\nCOPY . /b", {})

    monkeypatch.setattr(images, "image_id", (ids := {}).get)
    (tmp_path / "conf").mkdir()
    digests = {digest()}
    (tmp_path / "conf/scheduler.yaml").touch()
    digests.add(digest())
    ids["nightly"] = "tomorrow's"
    assert len(digests | {digest()}) == 3
