import pytest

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
        ("network_mode: host", "this machine's namespace"),
    ],
)
def test_a_service_that_could_reach_this_machine_is_refused(toy, cli, tmp_path, lines, complaint):
    file = toy(lines)
    line = next(number for number, text in enumerate(file.read_text().splitlines(), 1) if lines in text)
    ran = cli("run", "healthy", "--scheduler=toy")
    assert (ran.status, f"compose.yaml:{line}: " in ran.err, complaint in ran.err) == (2, True, True)
    assert not (tmp_path / "gridquake-out").exists()
