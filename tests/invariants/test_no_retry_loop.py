import pytest
from stories import Story

from gridquake.history import events as e

NAME = "no-retry-loop"


def failing(attempts, pause=1.0, lasting=1.0, outcome="failed", same_job=True):
    story, time = Story(), 1.0
    for number in range(attempts):
        job = "j" if same_job else f"j{number}"
        story.at(time, e.AttemptStarted(job, "a1")).at(time + lasting, e.AttemptEnded(job, "a1", outcome))
        time += lasting + pause
    return story


@pytest.mark.parametrize(("attempts", "status"), [(3, "held"), (4, "violated")])
def test_prompt_retries_are_capped(attempts, status):
    assert failing(attempts).status(NAME) == status


@pytest.mark.parametrize(("pause", "status"), [(10.0, "held"), (9.9, "violated")])
def test_past_the_cap_a_retry_must_back_off(pause, status):
    assert failing(6, pause).status(NAME, until=100) == status


def test_slow_attempts_are_still_a_loop():
    assert failing(4, lasting=70).status(NAME, until=300) == "violated"


def test_interrupted_attempts_are_not_failures():
    assert failing(9, outcome="interrupted").status(NAME) == "untested"


def test_a_release_starts_the_count_again():
    assert failing(5).control(6.5, "release", "j").status(NAME) == "held"


@pytest.mark.parametrize(("outcome", "status"), [("failed", "held"), ("launch-failed", "violated")])
def test_only_failures_to_launch_count_against_a_host(outcome, status):
    assert failing(4, outcome=outcome, same_job=False).status(NAME) == status


def test_witnesses_alone_can_show_a_loop():
    story = Story()
    for time in range(1, 5):
        story.at(time, e.Witnessed("j", str(time), "a1", "start"))
        story.at(time + 0.5, e.Witnessed("j", str(time), "a1", "exit", 1))
    assert story.status(NAME, blind=["scheduler"]) == "violated"


def test_a_failure_whose_sequel_is_not_yet_known_tests_nothing():
    assert failing(1).status(NAME, until=5) == "untested"


@pytest.mark.parametrize(("witnessed", "status"), [(False, "violated"), (True, "untested")])
def test_a_requeue_with_no_witness_is_a_failed_launch(witnessed, status):
    story = Story().submit(0, "j")
    for time in range(1, 6):
        if witnessed:
            story.at(time, e.Witnessed("j", str(time), "a1", "start"))
        story.at(time + 0.5, e.AttemptStarted("j", "a1")).at(time + 0.5, e.AttemptEnded("j", "a1", "requeued"))
    assert story.status("no-retry-loop") == status
