import pytest
from stories import Story

from gridquake.history import events as e

NAME = "queue-makes-progress"


def waiting(starts_at, **how):
    return Story().with_slots(1).submit(1, "j", **how).start(starts_at, "j")


@pytest.mark.parametrize(("starts_at", "status"), [(6.0, "held"), (6.6, "violated")])
def test_a_job_starts_in_time(starts_at, status):
    assert waiting(starts_at).status(NAME) == status


@pytest.mark.parametrize(("starts_at", "status"), [(35, "held"), (35.6, "violated")])
def test_the_clock_starts_when_there_is_room(starts_at, status):
    assert waiting(starts_at, host="a1").running("filler").succeed(30, "filler").status(NAME) == status


@pytest.mark.parametrize(("starts_at", "status"), [(45, "held"), (45.6, "violated")])
def test_the_clock_waits_out_a_fault_and_a_drain(starts_at, status):
    assert waiting(starts_at).fault(2, 30, ["master"]).status(NAME) == status
    assert waiting(starts_at, host="a1").order(0.5, "drain").order(30, "undrain").status(NAME) == status


def test_a_job_that_waits_for_another_is_not_eligible():
    assert waiting(50, after=["first"]).running("first").status(NAME) == "held"


def test_an_idle_claim_is_no_room():
    assert waiting(50, host="a1").at(0.5, e.ClaimSeen("c", "a1", "idle")).status(NAME) == "held"


@pytest.mark.parametrize("outcome", ["launch-failed", "interrupted"])
@pytest.mark.parametrize(
    ("failures", "starts_at", "status"), [(1, 15.5, "held"), (1, 16.1, "violated"), (3, 50, "held")]
)
def test_a_host_that_was_not_seen_to_launch_may_rest(outcome, failures, starts_at, status):
    story = waiting(starts_at, host="a1")
    for _ in range(failures):
        story.at(0.5, e.AttemptEnded("other", "a1", outcome))
    is_a_guess = failures == 3 and outcome == "interrupted"
    assert story.status(NAME) == ("untested" if is_a_guess else status)


@pytest.mark.parametrize(("user", "status"), [("alice", "violated"), ("bob", "held")])
def test_a_job_may_be_passed_over_only_for_another_users(user, status):
    story = waiting(50, host="a1").running("filler", user="carol").submit(10, "later", user=user, host="a1")
    assert story.succeed(11, "filler").start(11, "later").status(NAME) == status


def test_a_job_that_waits_for_a_host_that_is_shown_as_out_of_service_is_not_judged():
    assert waiting(50, host="a1").at(2, e.HostSeen("a1", closed=True)).status(NAME) == "untested"


def test_a_host_that_is_told_to_start_has_no_room_until_it_has():
    story = Story().with_slots(2).running("old").order(1, "shutdown").order(2, "start").submit(3, "new", host="a1")
    assert story.status("queue-makes-progress") == "held"
    story.succeed(4, "old").at(5, e.DaemonExited("agent", "a1")).at(6, e.DaemonStarted("agent", "a1"))
    assert story.status("queue-makes-progress") == "violated"


def test_two_jobs_that_span_hosts_do_not_block_each_other():
    assert Story().with_slots(1).submit(1, "j", spans=2).submit(1, "k", spans=2).status(NAME) == "violated"


@pytest.mark.parametrize(("is_told_to_hold", "status"), [(False, "violated"), (True, "held")])
def test_a_job_that_is_shown_as_held_for_its_parent_starts_after_that_has_succeeded(is_told_to_hold, status):
    story = Story().with_slots(1).running("parent").submit(1, "j", after=["parent"]).at(1, e.JobSeen("j", "held"))
    story = story.control(2, "hold", "j") if is_told_to_hold else story
    assert story.succeed(3, "parent").status(NAME) == status


def test_a_job_that_was_given_more_to_wait_for_starts_after_that_has_succeeded():
    story = Story().with_slots(1).running("parent").submit(1, "j").command(1, e.DependCommand, "j", ["parent"])
    assert story.status(NAME) == "held"
    assert story.succeed(30, "parent").status(NAME) == "violated"


@pytest.mark.parametrize(("stall_s", "status"), [(7, "violated"), (55, "doubtful")])
def test_a_stall_explains_only_its_own_length_of_a_long_wait(stall_s, status):
    assert Story().with_slots(1).submit(1, "j").stall(3, 3 + stall_s).status(NAME) == status


def test_a_hold_that_begins_after_the_parent_has_ended_is_the_schedulers_own():
    story = Story().with_slots(1).running("k").submit(1, "j", after=["k"]).succeed(2, "k")
    assert story.at(3, e.JobSeen("j", "held")).status("queue-makes-progress") == "held"


def test_a_dependent_job_must_start_although_it_was_once_held_and_released():
    story = Story().with_slots(1).running("k").submit(1, "j", after=["k"]).at(1.1, e.JobSeen("j", "held"))
    story.control(2, "hold", "j").control(3, "release", "j").succeed(4, "k")
    assert story.status("queue-makes-progress") == "violated"


def test_a_job_that_was_on_its_way_does_not_end_the_rest_of_a_bad_host():
    story = Story().with_slots(2).running("k").submit(1, "j", host="a1")
    for _ in range(3):
        story.at(0.15, e.AttemptEnded("other", "a1", "launch-failed"))
    assert story.status(NAME) == "held"


def test_a_dependent_job_that_fails_at_its_launch_may_be_shown_as_held():
    story = Story().with_slots(1).running("k").submit(1, "j", after=["k"]).succeed(2, "k")
    assert story.at(3, e.JobSeen("j", "running", "a1")).at(4, e.JobSeen("j", "held")).status(NAME) == "held"
