"""The attach runtime, over real ssh, on a Slurm cluster that plain `docker compose up` has started."""

import secrets
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from histories import most_outstanding

from gridquake.pytest_plugin.outcomes import require
from gridquake.runtimes.docker.engine import docker_command
from gridquake.runtimes.docker.images import Images
from gridquake.runtimes.registry import runtime_named
from gridquake.schedulers.folder import built_in_folders

# They share one cluster.
pytestmark = pytest.mark.xdist_group("site")

SITE = Path(__file__).with_name("site")
WATCHED = {"hosts": {"master": "master", "agent": ["agent-2", "agent-1"]}, "hop": "ssh"}


class RunningSite:
    def __init__(self, folder):
        slurm = built_in_folders()["slurm"]
        base = Images(print).ensure("slurm", slurm, slurm / "Dockerfile", {})
        self._image = Images(print).ensure("site", SITE, SITE / "Dockerfile", {"BASE_IMAGE": base})
        self._project = [
            "-p",
            f"site-{secrets.token_hex(4)}",
            "-f",
            slurm / "compose.yaml",
            "-f",
            SITE / "compose.yaml",
        ]
        self._folder = folder

    def compose(self, *arguments):
        return docker_command("compose", *self._project, *arguments, environment={"SITE_IMAGE": self._image})

    def sh(self, script, host="submit-1", user="alice"):
        return self.compose("exec", "-T", "--user", user, host, "sh", "-c", script).strip()

    def until(self, script, expected, host="submit-1", user="alice"):
        deadline = time.monotonic() + 60
        while (printed := self.sh(f"{script} || true", host, user)) != expected:
            assert time.monotonic() < deadline, f"{script} still prints {printed!r}"
            time.sleep(0.3)

    def options(self, **settings):
        key = self._folder / "key"
        key.write_text(self.sh("cat ~/.ssh/id_ed25519") + "\n")
        key.chmod(0o600)
        port = self.compose("port", "submit-1", "22").strip().rpartition(":")[2]
        ssh = ["-F", "none", "-p", port, "-i", str(key), f"-oUserKnownHostsFile={self._folder}/known"]
        site = {"ssh": "alice@127.0.0.1", "ssh_options": [*ssh, "-oStrictHostKeyChecking=accept-new"]}
        site |= {"shared_folder": "/shared", "partition": "main", "account": "physics", "wall_time": "5m"}
        (self._folder / "site.yaml").write_text(yaml.safe_dump(site | {"poll_every": "1s"} | settings))
        return ["--scheduler=slurm", "--runtime=attach", f"--site={self._folder}/site.yaml", "--json"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require(runtime_named("docker"))
    running = RunningSite(tmp_path_factory.mktemp("site"))
    try:
        running.compose("up", "--detach")
        running.until("sinfo --noheader --format='%D %t' 2>/dev/null", "2 idle")
        # The same user's own work, which no run may touch.
        running.sh("sbatch --job-name=thesis --nodelist=agent-1 --output=/dev/null --wrap='sleep 900'")
        yield running
    finally:
        running.compose("down", "--volumes", "--timeout=0")


def assert_as_found(site):
    site.until("squeue --noheader --format='%j %T'", "thesis RUNNING")
    site.until("ls /shared", "")
    site.until("sinfo --noheader --Node --format=%t | grep -c dr", "0")
    site.until("nft list tables | grep -c gridquake", "0", "agent-2", "root")


def test_a_guest_with_only_a_login_gets_a_verdict(cli, site):
    ran = cli("run", "healthy", *site.options())
    assert ran.status == 0, ran.err
    (result,) = ran.results
    findings = {finding["invariant"]: finding for finding in result["invariants"]}
    assert "other people's jobs" in findings["no-daemon-crash"]["reason"]
    # The containers have this machine's clock.
    assert result["clock_skew"]
    assert all(least <= 0 <= most for least, most in result["clock_skew"].values())
    ours = "squeue --noheader --states=all --format='%j %a %P %l' | grep gridquake | cut -d' ' -f2- | sort -u"
    assert site.sh(ours) == "physics main 5:00"
    assert_as_found(site)


@pytest.mark.long
def test_allowed_faults_and_admin_commands_work_and_are_undone(cli, site, tmp_path):
    (tmp_path / "rough.yaml").write_text("""
        tests: [honest-ack, no-hung-listener]
        steps:
          - submit: {as: job, host: agent-1}
          - wait: {job: job, is: running}
          - suspend: job
          - wait: {witness: job, is: stopped}
          - continue: job
          - wait: {witness: job, is: running}
          - finish: job
          - wait: {job: job, is: succeeded}
          - drain: agent-1
          - fault: {name: black-hole, on: agent-1, for: 3s}
          - fault: {name: kill-daemon, on: agent-1}
          - heal: all
    """)
    allow = {"faults": "agent-2", "admin": ["agent-1", "agent-2"]}
    ran = cli("run", "rough.yaml", *site.options(**WATCHED, allow=allow, restart={"slurmd": "true"}))
    assert ran.status == 0, ran.err
    assert ran.results[0]["versions"]["slurmctld"]["master"] == site.sh("sinfo --version").split()[-1]
    assert_as_found(site)


def test_all_is_undone_when_the_harness_is_killed(site, tmp_path):
    (tmp_path / "long.yaml").write_text("""
        steps:
          - submit: {as: job, host: agent-1, count: 3}
          - wait: {job: job.0, is: running}
          - drain: agent-1
          - fault: {name: black-hole, on: agent-1}
          - expect: {witness: job.2, stays: unstarted, for: 2m}
    """)
    options = site.options(**WATCHED, allow={"faults": "agent-2", "admin": "agent-2"})
    with subprocess.Popen([sys.executable, "-m", "gridquake", "run", "long.yaml", *options], cwd=tmp_path) as run:
        while run.poll() is None and not any("fault-checked" in f.read_text() for f in tmp_path.glob("*/*/*.jsonl")):
            time.sleep(0.1)
        try:
            assert "gridquake" in site.sh("nft list tables", "agent-2", "root")
            assert site.sh("sinfo --noheader --nodes=agent-2 --format=%t").startswith("dr")
        finally:
            run.kill()
    assert_as_found(site)


def test_a_login_that_fails_is_an_error_with_its_cause(cli, site):
    ran = cli("run", "healthy", *site.options(ssh="bob@127.0.0.1"))
    assert (ran.status, ran.results[0]["verdict"]) == (3, "error")
    assert "Permission denied" in ran.results[0]["reason"]


@pytest.mark.long
def test_a_load_run_keeps_to_the_cap_and_takes_its_jobs_away(cli, site):
    ran = cli("load", "--time=3s", "--job-time=5m", "--users=3", "--mix=submitter,chain", *site.options(max_jobs=6))
    assert ran.status == 0, ran.err
    assert 0 < most_outstanding(ran.results[0]["dir"]) <= 6
    assert_as_found(site)
