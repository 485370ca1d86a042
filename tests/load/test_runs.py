"""Real locust, against the reference as plain processes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from histories import events_in, most_outstanding
from live_runs import spare_port

from gridquake.history import events

LOCUSTFILE = """
from locust import task
from gridquake.load.users import Poller, SchedulerUser

class Physicist(SchedulerUser):
    think_s = 0.3

    @task
    def analyse(self):
        self.scheduler.submit(after=self.scheduler.submit(count=2, lasts=0.1))
"""


@pytest.mark.alone
def test_every_kind_of_user_is_measured_within_the_cap_and_again_from_the_history(cli):
    ran = cli("load", "--time=4s", "--max-jobs=30", "--json")
    assert ran.status == 0, ran.err
    (result,) = ran.results
    (stage,) = result["load"]["stages"]
    assert {"submit", "status", "cancel", "drain", "start", "finish"} <= stage["times"].keys()
    assert (stage["daemons"]["master"]["cores"] > 0, result["runtime"]) == (True, "local")
    assert 20 < most_outstanding(result["dir"]) <= 30
    submissions = events_in(result["dir"], events.Submission)
    assert any(it.after for it in submissions) and any(len(it.jobs) == 10 for it in submissions)
    assert cli("check", result["dir"], "--json").results[0]["load"] == result["load"]


@pytest.mark.needs_quiet
def test_a_fixed_rate_is_shared_among_workers(cli):
    ran = cli("load", "--time=3s", "--rate=10", "--mix=submitter", "--users=4", "--workers=2", "--json")
    assert ran.status == 0, ran.err
    due = sorted(it.earliest for it in events_in(ran.results[0]["dir"], events.Submission))
    assert due[:20] == pytest.approx([due[0] + number / 10 for number in range(20)], abs=1e-4)
    assert "2 workers connected" in Path(ran.results[0]["dir"], "locust.log").read_text()


@pytest.mark.needs_quiet
@pytest.mark.long
def test_a_ramp_stops_short_of_what_the_slots_can_do(cli):
    # Two slots, and half a second a job.
    options = ["--hosts=1", "--job-time=500ms", "--mix=submitter", "--threshold=start.max=1s"]
    ran = cli("load", "--ramp", "--rate=2", "--time=3s", *options, "--json")
    assert ran.status == 0, ran.err
    assert 2 <= ran.results[0]["load"]["highest_rate"] <= 5


@pytest.mark.needs_quiet
def test_a_fault_shows_in_its_own_stage(cli):
    ran = cli("load", "--time=6s", "--rate=10", "--mix=submitter", "--fault=freeze-daemon", "--json")
    assert ran.status == 0, ran.err
    stages = {stage["name"]: stage for stage in ran.results[0]["load"]["stages"]}
    assert stages["during"]["times"]["submit"]["max"] > 1.5
    assert {"before", "after"} <= stages.keys()


@pytest.mark.needs_quiet
def test_a_quick_scheduler_that_loses_jobs_fails(cli):
    options = ["--time=6s", "--rate=20", "--mix=submitter", "--fault=kill-daemon", "--defect=ack-before-commit"]
    ran = cli("load", *options, "--json")
    assert (ran.status, "no-lost-job" in ran.accused) == (1, True), ran.err


@pytest.mark.needs_quiet
def test_a_trace_is_replayed_at_its_speed(cli, tmp_path):
    jobs = [(1, 0, 50, 7), (2, 100, 100, 8), (3, 150, 0, 7)]
    (tmp_path / "t.swf").write_text(
        "".join(f"{j} {at} 0 {ran} {'1 ' * 7}{user} {'-1 ' * 6}\n" for j, at, ran, user in jobs)
    )
    ran = cli("load", "--replay=t.swf", "--speed=100", "--users=2", "--json")
    assert ran.status == 0, ran.err
    sent = events_in(folder := ran.results[0]["dir"], events.Submission)
    assert [(round(it.earliest - sent[0].earliest, 3), it.user) for it in sent] == [
        (0, "alice"),
        (1, "bob"),
        (1.5, "alice"),
    ]
    second = {it.did: it.earliest for it in events_in(folder, events.Witnessed) if it.job == sent[1].jobs[0]}
    assert second["exit"] - second["start"] >= 0.99


@pytest.mark.alone
@pytest.mark.parametrize(("options", "status"), [("", 0), ("--threshold=finished=1000/s", 1)])
def test_a_plain_locust_with_two_workers_gives_one_history_and_one_verdict(tmp_path, options, status):
    (tmp_path / "locustfile.py").write_text(LOCUSTFILE)
    port = spare_port()
    locust = [sys.executable, "-m", "locust"]
    worker = [*locust, "--worker", "--master-host=127.0.0.1", f"--master-port={port}"]
    master = [*locust, "--master", "--master-bind-host=127.0.0.1", f"--master-bind-port={port}", "--expect-workers=2"]
    master += ["--headless", "--only-summary", "-u=4", "-r=4", "-t=3s", f"--gridquake=--json {options}"]
    workers = [subprocess.Popen(worker, cwd=tmp_path) for _ in range(2)]
    try:
        done = subprocess.run(master, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    finally:
        for each in workers:
            each.kill()
            each.wait()
    (folder,) = (it.parent for it in tmp_path.glob("gridquake-out/*/result.json"))
    result = json.loads((folder / "result.json").read_text())
    assert (done.returncode, result["verdict"]) == (status, "violated" if status else "passed"), done.stderr
    assert max(it.users for it in events_in(folder, events.GeneratorSeen)) == 4
    assert "2 workers connected" in done.stderr
    assert {"submit", "status"} <= result["load"]["stages"][0]["times"].keys()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--runtime=sim", "real time"),
        ("--time=60", "has no unit"),
        ("--rate=0", "above 0"),
        ("--mix=poler", "did you mean 'poller'"),
        ("--mix=poller=x", "not understood"),
        ("--fault=kill-deamon", "did you mean 'kill-daemon'"),
        ("--fault=kill-daemon --on=nowhere", "unknown host or role"),
        ("--ramp --fault=kill-daemon", "not both"),
        ("--ramp --threshold=submits=5/s", "finds the rate"),
        ("--replay=nothing.swf", "No such file"),
        ("--hosts=51", "from 1 to 50"),
        ("--threshold=recovery=5s", "needs --fault"),
    ],
)
def test_bad_usage_is_refused_before_anything_starts(cli, tmp_path, options, said):
    ran = cli("load", *options.split())
    assert (ran.status, said in ran.err, list(tmp_path.iterdir())) == (2, True, []), ran.err


def test_a_kind_of_user_that_the_scheduler_cannot_serve_is_unsupported(cli):
    ran = cli("load", "--scheduler=htcondor", "--mix=chain", "--json")
    assert (ran.status, "`dependencies`" in ran.results[0]["reason"]) == (3, True)
