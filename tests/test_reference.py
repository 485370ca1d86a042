"""The reference scheduler's own behaviour, in virtual time."""

from itertools import pairwise

import pytest

from gridquake.history.events import AttemptEnded, AttemptStarted, ClaimSeen, ProcessSeen, Witnessed


@pytest.fixture
def run(trial):
    made = trial(hosts=2)
    yield made
    assert made.conclude().verdict == "passed", made.result


def test_a_host_runs_no_more_than_its_slots(run):
    jobs = run.cluster.submit(host="agent-1", count=3)
    jobs[0].wait("running")
    jobs[1].wait("running")
    jobs[2].expect("queued", for_="10s")
    jobs[0].finish()
    jobs[2].wait("running")


def test_a_job_waits_for_its_dependencies_and_falls_with_them(run):
    first = run.cluster.submit()
    second = run.cluster.submit(after=first)
    third = run.cluster.submit(after=second)
    second.expect("queued", for_="10s")
    first.finish()
    second.wait("running")
    second.cancel()
    third.wait("cancelled")
    assert third.witness.starts == 0


def test_a_crashed_runner_is_retried_with_backoff_up_to_the_cap(run):
    run.cluster.submit("kill-runner").wait("failed")
    starts = [event.latest for event in run.events(Witnessed) if event.did == "start"]
    assert len(starts) == 4
    assert starts[1] - starts[0] < starts[3] - starts[2]


def test_a_job_that_fails_by_itself_is_not_retried(run):
    job = run.cluster.submit("fail")
    job.wait("failed")
    run.cluster.settle()
    assert job.witness.starts == 1


def test_a_host_that_cannot_launch_is_rested(run):
    for _ in range(2):
        run.cluster.submit("fail-to-launch", host="agent-1")
    run.cluster.settle()
    starts = [event.latest for event in run.events(AttemptStarted)]
    assert max(later - earlier for earlier, later in pairwise(starts)) >= 5


def test_a_cut_off_job_is_dead_before_it_is_rerun(run):
    job = run.cluster.submit()
    job.wait("running")
    first_host = job.host.name
    with run.cluster.partition(first_host):
        job.witness.wait("gone")
        job.witness.wait("running")
        assert job.host.name != first_host
    gone = next(event for event in run.events(ProcessSeen) if event.state == "gone")
    assert gone.latest < run.events(AttemptStarted)[1].earliest


def test_a_job_that_may_not_be_rerun_fails_with_its_host(run):
    job = run.cluster.submit(rerun=False)
    job.wait("running")
    job.host.crash_and_restart()
    job.wait("failed")
    assert job.witness.starts == 1


def test_acknowledged_commands_survive_a_crash_of_the_master(run):
    cluster = run.cluster
    running, stopped, held = cluster.submit(), cluster.submit(), cluster.submit()
    for job in (running, stopped, held):
        job.wait("running")
    stopped.suspend()
    held.hold()
    cluster.host("agent-1").drain()
    cluster.master.crash_and_restart()
    cluster.submit(host="agent-1").expect("queued", for_="20s")
    assert [job.state for job in (running, stopped, held)] == ["running", "suspended", "held"]
    assert running.witness.starts == 1
    held.release()
    held.wait("running")


@pytest.mark.parametrize(("by", "cancelled"), [("job", 1), ("cluster", 2), ("user", 3)])
def test_selectors(run, by, cancelled):
    array, sibling, stranger = run.cluster.submit(count=2), run.cluster.submit(), run.cluster.submit(user="bob")
    array.wait("running")
    array[0].cancel(by=by)
    run.cluster.settle()
    states = [job.state for job in (array[0], array[1], sibling, stranger)]
    assert states == ["cancelled"] * cancelled + ["running"] * (4 - cancelled)


def test_ranked_work_takes_a_slot_from_backfill(run):
    run.cluster.submit(host="agent-1", count=2, traits="fetched-work").wait("running")
    run.cluster.submit("succeed", host="agent-1", user="bob").wait("succeeded")
    assert sorted(event.outcome for event in run.events(AttemptEnded)) == ["preempted", "succeeded"]


@pytest.mark.parametrize(("work_life_s", "claims"), [("3600", 1), ("1", 2)])
def test_a_claim_is_reused_within_its_work_life(trial, work_life_s, claims):
    run = trial(config={"claim_work_life_s": work_life_s})
    first = run.cluster.submit(host="agent-1", traits="keeps-claim")
    first.expect("running", for_="2s")
    first.finish()
    first.wait("succeeded")
    run.cluster.submit(host="agent-1").wait("running")
    assert len({event.claim for event in run.events(ClaimSeen)}) == claims


def test_a_host_without_a_valid_name_answers_only_to_its_address(trial):
    host = trial().cluster.host("agent-3")
    assert (host.drain(may_fail=True), host.drain(by="address")) == ("refused", "acknowledged")


def test_a_late_heartbeat_of_an_old_boot_does_not_switch_a_host_on(cli, tmp_path):
    steps = "pause: 4s, fault: {name: kill-daemon, on: agent-1, for: 0s}, shutdown: agent-1"
    (tmp_path / "s.yaml").write_text(f"steps: [{steps}, submit: {{as: j, host: agent-1}}, pause: 10s]")
    ran = cli("run", "s.yaml", "--rough-network", "--repeat=20")
    assert ran.status == 0, ran.out
