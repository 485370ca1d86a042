import pytest
from stories import Story

from gridquake.history import events as e

NAME = "dependencies-respected"


@pytest.mark.parametrize(("known_at", "status"), [(2.9, "held"), (3.2, "held"), (4, "violated")])
def test_news_of_an_end_may_come_a_moment_after_the_start(known_at, status):
    assert Story().running("a").submit(1, "b", after=["a"]).start(3, "b").succeed(known_at, "a").status(NAME) == status


@pytest.mark.parametrize(("reply", "status"), [("acknowledged", "violated"), ("refused", "held")])
def test_a_dependency_that_was_added_later(reply, status):
    story = Story().running("a").submit(1, "b", after=["a"]).submit(1, "c")
    story.command(2, e.DependCommand, "b", ["c"], reply=reply).succeed(3, "a").start(4, "b")
    assert story.status(NAME) == status
