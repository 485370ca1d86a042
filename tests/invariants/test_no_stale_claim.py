import pytest
from stories import Story

from gridquake.history.events import ClaimSeen

NAME = "no-stale-claim"


def idle(seconds, then="released", earliest=None):
    return Story().at(1, ClaimSeen("c", "a1", "idle")).at(1 + seconds, ClaimSeen("c", "a1", then), earliest)


@pytest.mark.parametrize("then", ["released", "busy"])
@pytest.mark.parametrize(("seconds", "status"), [(5.0, "held"), (5.1, "violated")])
def test_an_idle_claim_is_reused_or_released_in_time(seconds, then, status):
    assert idle(seconds, then).status(NAME) == status


def test_a_release_that_may_have_been_in_time_is_not_accused():
    assert idle(5.4, earliest=5.9).status(NAME) == "held"


def test_a_claim_that_keeps_being_reused_may_grow_old():
    story = Story()
    for time in range(1, 60, 4):
        story.at(time, ClaimSeen("c", "a1", "idle"))
    assert story.status(NAME) == "held"


@pytest.mark.parametrize(("host", "status"), [("a1", "held"), ("master", "held"), ("a2", "violated")])
def test_only_a_fault_that_concerns_the_host_is_an_excuse(host, status):
    assert idle(20).fault(2, 10, [host]).status(NAME) == status


@pytest.mark.parametrize(
    ("stall_s", "is_whole", "status"),
    [(1.5, False, "doubtful"), (0.9, False, "violated"), (0.6, True, "doubtful"), (0.4, True, "violated")],
)
def test_a_stall_excuses_only_its_own_length_and_the_time_to_catch_up(stall_s, is_whole, status):
    assert idle(6).stall(3, 3 + stall_s, is_whole).status(NAME) == status


def test_a_scheduler_that_promises_nothing_is_not_tested():
    assert Story(idle_claim_time=None).at(1, ClaimSeen("c", "a1", "idle")).status(NAME) == "untested"
