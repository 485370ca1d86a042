"""One finding in each real scheduler, and the same again from the logs that its daemons left."""

from pathlib import Path

import pytest


def test_htcondor_calls_a_job_suspended_that_goes_on_beating(cli, engine):
    ran = cli("run", "suspend-local-job", "--scheduler=htcondor", "--json")
    assert (ran.status, ran.accused) == (1, {"honest-ack", "selectors-agree"}), ran.err
    # The ordinary job, which HTCondor really does suspend, is not accused.
    (violation,) = [v for v in ran.results[0]["violations"] if v["invariant"] == "honest-ack"]
    # HTCondor refuses the `continue`, so the suspend binds until the job's last sign of life.
    _, answer, last = violation["evidence"]
    assert (violation["subject"], answer["text"], last["did"]) == ("job by-job", "Job 2.0 suspended", "exit")
    assert all(violation["stock"] for violation in ran.results[0]["violations"])
    (logs,) = cli("check", *Path(ran.results[0]["dir"]).glob("*.SchedLog"), "--json").results
    assert any("has its suspend ignored" in it["what"] for it in logs["incidents"])


def test_grid_engine_reruns_a_job_for_ever(cli, engine):
    ran = cli("run", "retry-loop", "--scheduler=gridengine", "--json")
    assert (ran.status, ran.accused) == (1, {"no-retry-loop"}), ran.err
    assert cli("check", Path(ran.results[0]["dir"], "master.reporting"), "--json").accused == ran.accused


def test_slurm_with_a_changed_setting_hangs_when_stopped_and_leaves_its_stacks(cli, engine, tmp_path):
    (tmp_path / "scheduler.yaml").write_text("extends: slurm\nconfig: {MessageTimeout: 2}\n")
    (tmp_path / "stop.yaml").write_text("""
        steps:
          - submit: {as: job, payload: succeed}
          - wait: {job: job, is: succeeded}
          - run: {host: master, command: "kill -STOP $(cat /var/run/slurmctld.pid)"}
          - expect: {host: master, stays: up, for: 10 * promise.reply_time}
    """)
    ran = cli("run", "stop.yaml", "--scheduler=.", "--json")
    (result,) = ran.results
    assert (ran.accused, result["promises"]["reply_time"]["value"]) == ({"no-hung-listener"}, 2), ran.err
    assert "main" in Path(result["dir"], "evidence/master.slurmctld.hang/stacks.txt").read_text()
    assert result["versions"]["slurmctld"]["master"][0].isdecimal()


@pytest.mark.long
def test_slurm_takes_a_load(cli, engine):
    ran = cli(
        "load", "--scheduler=slurm", "--rate=1", "--time=6s", "--mix=submitter,chain,poller", "--users=3", "--json"
    )
    assert ran.status == 0, ran.err
    (stage,) = ran.results[0]["load"]["stages"]
    assert (stage["times"]["submit"]["failed"], stage["daemons"].keys()) == (0, {"slurmctld", "slurmd"})
