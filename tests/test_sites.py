"""What a guest may do, and a run on this very machine, against the toy scheduler that `init` writes."""

import subprocess
import time

import pytest

HOSTS = "hosts: {master: head, agent: [n1, n2]}\nhop: ssh\n"
JOB = "- submit: {as: a}\n"


@pytest.fixture
def dry_run(cli, tmp_path):
    def run(steps, site=""):
        (tmp_path / "site.yaml").write_text(f"ssh: nobody@127.0.0.1\nshared_folder: /shared\n{site}")
        (tmp_path / "s.yaml").write_text(f"steps:\n{steps}")
        return cli("run", "s.yaml", "--scheduler=slurm", "--runtime=attach", "--site=site.yaml", "--dry-run")

    return run


@pytest.mark.parametrize(
    ("steps", "site", "objection"),
    [
        (JOB + "- cancel: {job: a, by: user}", "", "jobs that are not ours"),
        (JOB + "- suspend: a", HOSTS + "allow: {admin: n1}", "suspend is not allowed on n2"),
        ("- submit: {as: a, count: 21}", "", "max_jobs"),
        ("- submit: {as: a, traits: gets-requeued}", "", "needs settings changed"),
        ("- drain: agent-2", HOSTS + "allow: {admin: n1, faults: n2}", "drain is not allowed on n2"),
        ("- add: agent-1", HOSTS + "allow: {admin: n1}", "would change the site's own configuration"),
        ("- submit: {as: a, payload: out-of-memory}", HOSTS + "allow: {faults: n1}", "needs a container"),
        ("- fault: {name: reboot, on: agent-1}", HOSTS + "allow: {faults: n1}", "cannot make the fault reboot"),
        (JOB + "- together: [finish: a, drain: agent-2]", HOSTS, "drain is not allowed on n2"),
        ("- run: {host: submit, command: id}", HOSTS, "not allowed on the login host"),
        ("- fault: {name: black-hole, on: agent}", HOSTS + "allow: {faults: n1, admin: n2}", "not allowed on n2"),
        ("- fault: {name: kill-daemon, on: agent-1}", HOSTS + "allow: {faults: n1}", "no `restart` command for slurmd"),
        (JOB + "- wait: {witness: a, is: stopped}", "", "needs a record of processes"),
        (JOB + "tests: no-daemon-crash", HOSTS, "other people's jobs"),
    ],
)
def test_what_is_not_allowed_is_unsupported(dry_run, steps, site, objection):
    out = dry_run(steps, site).out
    assert "s: unsupported" in out
    assert objection in out


def test_a_dry_run_says_what_would_be_done_and_leaves_nothing(dry_run, tmp_path):
    ran = dry_run(JOB + "- drain: agent-2", HOSTS + "allow: {admin: n2}\naccount: physics")
    for said in (
        "submit a (1 of run-until-told) to n1",
        "drain n2, by name, as root",
        "ACCOUNT=physics",
        "State=UNDRAIN",
    ):
        assert said in ran.out
    assert (ran.status, (tmp_path / "gridquake-out").exists()) == (0, False)


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ("account: a;b", "site.yaml:3: 'a;b' is not a valid name"),
        ("poll_every: 10ms", "1s or more"),
        ("allow: {admin: n1}", "name it under `hosts` first"),
        ("hosts: {agent: n1}\nallow: {faults: n1}", "faults need `hop`"),
    ],
)
def test_a_mistake_in_a_site_is_status_2(dry_run, site, message):
    ran = dry_run(JOB, site)
    assert (ran.status, message in ran.err) == (2, True)


def test_a_local_run_cancels_its_own_jobs_and_removes_its_folder(cli, tmp_path):
    cli("init", "toy")
    for file in (tmp_path / "toy").iterdir():
        moved = file.read_text().replace("/opt/", f"{tmp_path}/toy/").replace("/var/spool/toy", f"{tmp_path}/spool")
        file.write_text(moved)
    (tmp_path / "shared").mkdir()
    (tmp_path / "toy/site.yaml").write_text(f"shared_folder: {tmp_path}/shared\npoll_every: 1s\n")
    (tmp_path / "s.yaml").write_text(f"steps:\n{JOB}- wait: {{job: a, is: running}}\n")
    toy = ["sh", tmp_path / "toy/toy.sh"]
    with subprocess.Popen([*toy, "daemon"]) as daemon:
        try:
            other = subprocess.check_output([*toy, "submit", "true"], text=True).split()[1]
            began = time.monotonic()
            ran = cli("run", "s.yaml", "--scheduler=toy", "--runtime=attach", "--json")
            took_s = time.monotonic() - began
        finally:
            daemon.terminate()
    states = dict(line.split() for line in subprocess.check_output([*toy, "status"], text=True).splitlines())
    assert ran.status == 0, ran.err
    assert (states.pop(other), list(states.values()), list((tmp_path / "shared").iterdir())) == (
        "done",
        ["cancelled"],
        [],
    )
    history = (tmp_path / ran.results[0]["dir"] / "history.jsonl").read_text()
    assert history.count('"sees":["jobs"') <= took_s + 1


def test_a_fault_on_a_local_jobs_host_is_a_fault_on_the_login_host(cli, tmp_path):
    (tmp_path / "site.yaml").write_text(f"shared_folder: /shared\n{HOSTS}allow: {{faults: [n1, n2]}}")
    (tmp_path / "s.yaml").write_text("steps: [submit: {as: a, traits: local}, fault: {name: black-hole, host_of: a}]")
    ran = cli("run", "s.yaml", "--scheduler=htcondor", "--runtime=attach", "--site=site.yaml", "--dry-run")
    assert "black-hole is not allowed on the login host" in ran.out
