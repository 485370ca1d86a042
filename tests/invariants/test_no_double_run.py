import pytest
from stories import Story

from gridquake.history import events as e

NAME = "no-double-run"


def again(story, time):
    return story.at(time, e.Witnessed("j", "second", "a2", "start"))


@pytest.mark.parametrize(
    ("fencing_time", "last_beat", "status"),
    [(2, 6.9, "held"), (2, 7.1, "violated"), (None, 34.9, "held"), (None, 35.1, "violated")],
)
def test_an_old_attempt_behind_a_partition(fencing_time, last_beat, status):
    story = Story(fencing_time=fencing_time).running("j").fault(1, 20, ["a1"])
    assert again(story, 5).beat(last_beat, "j").status(NAME) == status


def test_a_beat_that_may_have_come_first_is_no_overlap():
    assert again(Story(fencing_time=0).running("j"), 5).beat(5.1, "j", earliest=4.9).status(NAME) == "held"


def test_no_start_after_success():
    assert again(Story().running("j").succeed(2, "j"), 3).status(NAME) == "violated"


@pytest.mark.parametrize(
    ("rerun", "held", "status"), [(True, False, "held"), (False, False, "violated"), (False, True, "held")]
)
def test_a_second_start(rerun, held, status):
    story = Story().running("j", rerun=rerun).process(2, "j", "gone")
    assert again(story.control(1, "hold", "j") if held else story, 3).status(NAME) == status
