import pytest
from stories import Story

NAME = "no-oversubscription"


def overlapping(first_beats_at, earliest=None):
    story = Story().with_slots(1).running("first").submit(1, "second").start(2, "second")
    return story.beat(first_beats_at, "first", earliest).beat(first_beats_at + 1, "second")


@pytest.mark.parametrize(("beat_at", "status"), [(1.9, "held"), (2.1, "violated")])
def test_two_jobs_in_one_slot(beat_at, status):
    assert overlapping(beat_at).status(NAME) == status


def test_a_beat_that_may_have_come_before_the_other_start_shows_nothing():
    assert overlapping(2.5, earliest=1.9).status(NAME) == "held"


def test_a_suspended_jobs_slot_may_be_lent():
    assert overlapping(3).control(1, "suspend", "first").status(NAME) == "held"


@pytest.mark.parametrize(("beat_at", "status"), [(11.4, "held"), (11.6, "violated")])
def test_an_attempt_that_was_given_up_has_the_recovery_time_to_die(beat_at, status):
    assert overlapping(beat_at).fault(0.5, 1.5, ["a1"]).status(NAME) == status


def test_it_needs_to_know_the_slots():
    assert Story().running("j").status(NAME, blind=["slots"]) == "untested"
