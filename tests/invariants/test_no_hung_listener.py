import pytest
from stories import Story

from gridquake.history.events import DaemonExited, Probed

NAME = "no-hung-listener"


def probed(took_s, result="answered"):
    story = Story().submit(0.1, "j").at(0.5, Probed("master", "master", "read", "answered"))
    return story.at(20 + took_s, Probed("master", "master", "write", result), earliest=20)


@pytest.mark.parametrize(("took_s", "status"), [(2.0, "held"), (2.1, "violated")])
def test_a_request_is_answered_in_time(took_s, status):
    assert probed(took_s).status(NAME) == status


@pytest.mark.parametrize(
    ("hosts", "peers", "status"), [(["master"], [], "held"), (["a1"], [], "violated"), (["master"], ["a1"], "violated")]
)
def test_only_a_fault_on_the_daemon_itself_is_an_excuse(hosts, peers, status):
    assert probed(4, "timed-out").fault(19, 30, hosts, peers=peers).status(NAME) == status


def test_a_fault_that_strikes_a_request_in_flight_is_an_excuse():
    assert probed(4, "timed-out").fault(20.1, 21, ["master"]).status(NAME) == "held"


@pytest.mark.parametrize(("times", "status"), [((20, 21, 22), "held"), ((20, 21, 22.1), "violated")])
def test_turning_requests_away_is_no_answer(times, status):
    story = probed(0)
    for time in times:
        story.at(time, Probed("master", "master", "read", "failed"))
    assert story.status(NAME) == status


def test_a_dead_daemon_is_not_also_called_hung():
    assert probed(4, "timed-out").at(19, DaemonExited("master", "master")).status(NAME) == "held"


def test_a_stall_that_is_reported_late_still_casts_doubt():
    assert probed(3).stall(20.5, 23.2).status(NAME) == "doubtful"


@pytest.mark.parametrize(("is_whole", "status"), [(False, "violated"), (True, "doubtful")])
def test_the_whole_silence_is_judged_unless_the_whole_machine_keeps_stalling(is_whole, status):
    story = probed(0)
    for time in range(21, 55, 4):
        story.at(time + 4, Probed("master", "master", "read", "timed-out"), earliest=time).stall(
            time, time + 3, is_whole
        )
    assert story.status(NAME) == status


def test_a_fault_on_a_standby_is_no_excuse():
    assert probed(4, "timed-out").fault(19, 30, ["standby"]).status(NAME) == "violated"
