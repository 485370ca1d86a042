"""Steps that fire on a state, and steps side by side."""

from pathlib import Path

import pytest

from gridquake import Job
from gridquake.history.errors import InputError
from gridquake.history.events import Answer, FaultOrdered, JobCommand, ProcessSeen


def test_steps_together_are_all_sent_before_any_is_answered(trial):
    run = trial()
    job = run.cluster.submit()
    job.wait("running")
    run.cluster.together(lambda: job.hold(may_fail=True), lambda: job.cancel())
    assert [type(event) for event in run.events((JobCommand, Answer))[1:]] == [JobCommand, JobCommand, Answer, Answer]


def test_a_fault_fires_at_the_moment_of_its_state(trial):
    run = trial()
    job = run.cluster.submit()
    job.witness.when("stopped", run.cluster.master.crash_and_restart)
    job.expect("running", for_="3s")
    job.suspend(may_fail=True)
    (stopped,), (ordered,) = run.events(ProcessSeen), run.events(FaultOrdered)
    assert (ordered.latest, run.result.verdict) == (stopped.latest, "passed")


def test_a_fault_fires_at_the_acknowledgement(trial):
    run = trial()
    job = run.cluster.submit()
    run.cluster.when_acknowledged("cancel", run.cluster.master.crash_and_restart)
    job.wait("running")
    job.cancel()
    assert run.events(FaultOrdered)[0].latest == run.events(Answer)[-1].latest


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("when: {job: a, is: held, steps: [cancel: a]}", "never saw that its job or host was held"),
        ("when: {job: a, is: running, steps: [release: a]}", "refused"),
        (
            "when: {job: a, is: held, steps: [fault: {name: reboot, on: master}]}\n- heal: reboot",
            "has not been made yet",
        ),
        ("together: [finish: a, release: a]", "refused"),
    ],
)
def test_a_lane_that_does_not_get_to_its_end_is_inconclusive(cli, step, reason):
    Path("s.yaml").write_text(f"steps:\n- submit: a\n- {step}")
    (result,) = cli("run", "s.yaml", "--json").results
    assert (result["verdict"], reason in result["reason"]) == ("inconclusive", True), result["reason"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("together: [cancel: a]", "two or more"),
        ("together: [cancel: a, [hold: b]]", "s.yaml:3: unknown job 'b'"),
        ("when: {job: a, is: paused, steps: [cancel: a]}", "unknown state 'paused'"),
        ("when: {acknowledged: hold, job: a, steps: [cancel: a]}", "give either"),
        ("when: {acknowledged: hold, steps: [fault: {name: nope, on: master}]}", "unknown fault 'nope'"),
    ],
)
def test_a_mistake_in_a_lane_is_found_before_anything_starts(cli, step, message):
    Path("s.yaml").write_text(f"steps:\n- submit: a\n- {step}")
    ran = cli("run", "s.yaml")
    assert (ran.status, message in ran.err) == (2, True), ran.err


def test_a_command_waits_for_the_submit_that_another_lane_has_sent(trial):
    run = trial()
    run.cluster.together(lambda: run.cluster.submit(name="a"), lambda: Job(run.run, "a").cancel(may_fail=True))
    assert [event.verb for event in run.events(JobCommand)] == ["cancel"]


def test_a_function_whose_steps_are_noted_cannot_look_at_a_job(trial):
    job = trial().cluster.submit()
    with pytest.raises(InputError, match="cannot look at job"):
        job.when("running", lambda: job.host.crash_and_restart())
