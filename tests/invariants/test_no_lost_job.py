import pytest
from stories import Story

from gridquake.history import events as e

NAME = "no-lost-job"


def forgotten(**limits):
    return Story(**limits).submit(1, "j").at(2, e.JobUnlisted("j"))


@pytest.mark.parametrize(("back_at", "status"), [(6.9, "held"), (7.6, "violated")])
def test_a_job_may_be_unlisted_only_for_a_moment(back_at, status):
    assert forgotten().at(back_at, e.JobSeen("j", "queued")).status(NAME) == status


def test_a_job_that_has_ended_or_was_cancelled_may_be_dropped():
    ended = Story().running("j").at(2, e.JobUnlisted("j")).at(2.1, e.Witnessed("j", "j", "a1", "exit", 0), earliest=1.9)
    cancelled = Story().submit(1, "j").control(1.5, "cancel", "j").at(2, e.JobUnlisted("j"))
    assert (ended.status(NAME), cancelled.status(NAME)) == ("held", "held")


def test_where_ended_jobs_are_not_listed_only_a_running_job_can_be_lost():
    assert forgotten().status(NAME, blind=["endings"]) == "held"
    running = Story().running("j").at(2, e.JobUnlisted("j")).beat(8, "j")
    assert running.status(NAME, blind=["endings"]) == "violated"


@pytest.mark.parametrize(("durable_time", "status"), [(0.6, "held"), (0.4, "violated")])
def test_a_crash_before_a_job_is_durable_excuses_its_loss(durable_time, status):
    assert forgotten(durable_time=durable_time).fault(1.5, 1.9, ["master"], "kill").status(NAME) == status


@pytest.mark.parametrize(("second_id", "status"), [("2", "held"), ("1", "violated")])
def test_an_id_belongs_to_one_job(second_id, status):
    story = Story()
    for command, (job, job_id) in enumerate([("a", "1"), ("b", second_id)]):
        story.at(command, e.Submission(command, [job], "alice")).at(
            command, e.Answer(command, "acknowledged", ids=[job_id])
        )
        story.at(command, e.JobSeen(job, "queued"))
    assert story.status(NAME) == status


def test_an_unanswered_submit_promises_nothing():
    story = Story().command(1, e.Submission, ["j"], "alice", reply="unanswered").at(2, e.JobUnlisted("j"))
    assert story.status(NAME) == "untested"


def test_a_job_that_went_missing_while_it_ran_is_lost_even_if_it_ends_well():
    assert (
        Story().running("j").at(2, e.JobUnlisted("j")).at(3, e.Witnessed("j", "j", "a1", "exit", 0)).status(NAME)
        == "violated"
    )
