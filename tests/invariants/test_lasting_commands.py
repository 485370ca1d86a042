"""A restart excuses a command that takes effect late. It does not excuse a command that is forgotten."""

import pytest
from stories import Story

from gridquake.history import events as e


def kinds(story):
    return {violation.kind for violation in story.result().violations}


def restarted(story, at):
    return story.fault(at, at + 0.1, ["master"], "kill").restart(at, "master", "master")


def stopped(verb, state, **limits):
    return Story(**limits).submit(1, "j").control(2, verb, "j").at(2.1, e.JobSeen("j", state))


@pytest.mark.parametrize(("verb", "state"), [("hold", "held"), ("cancel", "cancelled")])
def test_a_short_job_may_not_run_just_after_a_restart(verb, state):
    assert "command-undone" in kinds(restarted(stopped(verb, state), 2.6).start(3, "j").succeed(3.2, "j"))


def test_a_hold_that_was_not_yet_durable_may_be_forgotten():
    assert not kinds(restarted(stopped("hold", "held", durable_time=5), 2.6).start(3, "j").succeed(3.2, "j"))


def test_an_attempt_that_was_on_its_way_may_start_late():
    story = stopped("hold", "held").at(1.5, e.AttemptStarted("j", "a1")).fault(1.6, 20, ["a1"], "freeze")
    assert not kinds(story.start(21, "j").succeed(21.2, "j"))


@pytest.mark.parametrize(("restarts_at", "is_late"), [(5, False), (20, True)])
def test_a_restart_excuses_a_start_on_a_drained_host_only_before_the_time_has_run_out(restarts_at, is_late):
    story = restarted(Story().submit(1, "j").order(2, "drain"), restarts_at).start(restarts_at + 4, "j")
    assert ("late-start-on-closed-host" in kinds(story.succeed(restarts_at + 5, "j"))) == is_late


@pytest.mark.parametrize("was_released_before", [False, True])
def test_a_suspended_job_may_not_be_rerun_however_short_it_is(was_released_before):
    story = Story()
    if was_released_before:
        story.submit(0.1, "j").control(0.11, "hold", "j").control(0.12, "release", "j").start(0.2, "j")
    else:
        story.running("j")
    story.control(1, "suspend", "j").process(1.1, "j", "stopped").at(1.1, e.JobSeen("j", "suspended", "a1"))
    story.fault(2, 2.1, ["a1"], "kill").process(2, "j", "gone").at(3, e.Witnessed("j", "again", "a2", "start"))
    story.at(3.1, e.Witnessed("j", "again", "a2", "exit", 0)).at(3.2, e.ProcessSeen("j", "again", "a2", "gone"))
    assert "command-undone" in kinds(story.at(3.2, e.JobSeen("j", "succeeded")))


def test_a_restart_may_not_forget_the_hold_of_a_job_that_had_run():
    story = Story().running("j").control(1, "hold", "j").process(1.1, "j", "gone").at(1.1, e.JobSeen("j", "held"))
    assert "command-undone" in kinds(restarted(story, 2).start(3, "j").succeed(3.2, "j"))


@pytest.mark.parametrize(("held_at", "is_forgotten"), [(5.2, True), (20, False)])
def test_a_restart_may_not_forget_a_release(held_at, is_forgotten):
    story = restarted(stopped("hold", "held").control(3, "release", "j").at(3.1, e.JobSeen("j", "queued")), 5)
    story.at(held_at, e.JobSeen("j", "held"), earliest=held_at - 0.3)
    assert ("command-undone" in kinds(story)) == is_forgotten
