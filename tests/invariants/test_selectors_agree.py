import pytest
from stories import Story

NAME = "selectors-agree"


def suspended_two_ways(reply="acknowledged", stops=True, traits=(), by="user"):
    story = Story().running("x").running("y", traits=list(traits))
    story.control(1, "suspend", "x").process(1.2, "x", "stopped").control(2, "suspend", "y", by, reply)
    return story.process(2.2, "y", "stopped") if stops else story


@pytest.mark.parametrize(
    ("reply", "stops", "status"),
    [
        ("acknowledged", True, "held"),
        ("refused", True, "violated"),
        ("refused", False, "violated"),
        ("acknowledged", False, "violated"),
        ("unanswered", False, "untested"),
    ],
)
def test_reply_and_effect_must_both_agree(reply, stops, status):
    assert suspended_two_ways(reply, stops).status(NAME) == status


def test_unlike_jobs_are_not_compared():
    assert suspended_two_ways("refused", stops=False, traits=["local"]).status(NAME) == "untested"


def test_one_selector_twice_is_not_a_comparison():
    assert suspended_two_ways("refused", stops=False, by="job").status(NAME) == "untested"


def test_a_job_that_had_just_ended_may_be_refused():
    assert suspended_two_ways("refused", stops=False).succeed(2.1, "y").status(NAME) == "untested"


def test_a_fault_makes_the_comparison_unfair():
    assert suspended_two_ways(stops=False).fault(1.9, 3, ["a1"]).status(NAME) == "untested"
