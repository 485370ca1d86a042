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


def test_an_attempt_that_ends_and_is_not_run_again_puts_it_to_the_test():
    story = Story().running("j", rerun=False).at(2, e.Witnessed("j", "j", "a1", "exit", 99))
    assert story.process(2, "j", "gone").at(3, e.JobSeen("j", "failed")).status(NAME) == "held"


@pytest.mark.parametrize(("outage_s", "status"), [(1, "violated"), (5, "held")])
def test_a_good_exit_is_not_thrown_away_for_a_short_outage(outage_s, status):
    story = Story(outage_time=5).running("j").fault(1, 1 + outage_s, ["a1"], "reset")
    story.at(8, e.Witnessed("j", "j", "a1", "exit", 0)).process(8, "j", "gone")
    assert again(story, 34).status(NAME) == status
