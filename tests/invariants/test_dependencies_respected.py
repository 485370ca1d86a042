import pytest
from stories import Story

from gridquake.history import events as e

NAME = "dependencies-respected"


@pytest.mark.parametrize(
    ("earliest", "known_at", "status"),
    [(2.9, 2.9, "held"), (2.9, 3.2, "held"), (3.1, 3.2, "violated"), (4, 4, "violated")],
)
def test_news_of_an_end_may_come_a_moment_after_the_start(earliest, known_at, status):
    story = Story().running("a").submit(1, "b", after=["a"]).start(3, "b").at(known_at, e.JobSeen("a", "succeeded"))
    assert story.at(known_at, e.Witnessed("a", "a", "a1", "exit", 0), earliest).status(NAME) == status


@pytest.mark.parametrize(("state", "status"), [("running", "violated"), ("failed", "held")])
def test_a_job_that_was_given_up_may_run_on(state, status):
    story = Story().running("a").submit(1, "b", after=["a"]).start(3, "b").at(3.1, e.JobSeen("a", state))
    assert story.at(3.2, e.Witnessed("a", "a", "a1", "exit", 0)).status(NAME) == status


@pytest.mark.parametrize(("state", "status"), [("held", "violated"), ("queued", "untested")])
def test_a_job_that_is_held_cannot_have_been_on_its_way(state, status):
    story = Story().running("a").submit(1, "b").control(1.1, "hold", "b").at(1.2, e.JobSeen("b", state))
    assert story.command(2, e.DependCommand, "b", ["a"]).control(3, "release", "b").start(4, "b").status(NAME) == status


@pytest.mark.parametrize(("reply", "status"), [("acknowledged", "violated"), ("refused", "held")])
def test_a_dependency_that_was_added_later(reply, status):
    story = Story().running("a").submit(1, "b", after=["a"]).submit(1, "c")
    story.command(2, e.DependCommand, "b", ["c"], reply=reply).succeed(3, "a").start(4, "b")
    assert story.status(NAME) == status


@pytest.mark.parametrize(("killed_at", "status"), [(6.9, "held"), (7.1, "violated")])
def test_an_added_dependency_may_be_lost_in_a_crash_before_it_is_durable(killed_at, status):
    story = Story(durable_time=5).running("a").submit(1, "b", after=["a"]).submit(1, "c")
    story.command(2, e.DependCommand, "b", ["c"]).fault(killed_at, 8, ["master"], "kill")
    assert story.succeed(9, "a").start(10, "b").status(NAME) == status
