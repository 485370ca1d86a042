import pytest
from stories import Story

from gridquake.history.events import DaemonExited, DaemonStarted

NAME = "drain-by-address"


def drained(reply="acknowledged"):
    return Story().running("old").order(1, "drain", reply=reply).submit(2, "new", host="a1")


@pytest.mark.parametrize(("until", "status"), [(7.0, "untested"), (7.5, "held")])
def test_a_drain_is_tested_only_by_a_job_that_waits_out_the_start_time(until, status):
    assert drained().status(NAME, until=until) == status


@pytest.mark.parametrize(("reply", "status"), [("acknowledged", "violated"), ("refused", "untested")])
def test_no_new_job_starts(reply, status):
    assert drained(reply).start(2.1, "new").status(NAME) == status


def test_an_undrain_lifts_it():
    assert drained().order(10, "undrain").start(10.1, "new").status(NAME) == "held"


@pytest.mark.parametrize(("starts_at", "status"), [(6.0, "held"), (6.1, "violated")])
def test_a_job_that_was_already_on_its_way_may_start(starts_at, status):
    assert drained().submit(0.9, "early").start(starts_at, "early").status(NAME) == status


def test_a_running_job_is_left_to_finish():
    assert drained().succeed(3, "old").status(NAME) == "held"
    assert drained().process(3, "old", "gone").status(NAME) == "violated"
    assert drained().control(2.5, "cancel", "old").process(3, "old", "gone").status(NAME) == "held"


def shut_down(exits_at):
    return Story().running("old").order(1, "shutdown").succeed(10, "old").at(exits_at, DaemonExited("agent", "a1"))


@pytest.mark.parametrize(("exits_at", "status"), [(15.4, "held"), (15.6, "violated")])
def test_the_agent_stops_once_it_has_nothing_to_run(exits_at, status):
    assert shut_down(exits_at).status(NAME) == status


def test_the_agent_stays_down_until_it_is_started():
    assert shut_down(11).at(20, DaemonStarted("agent", "a1")).status(NAME) == "violated"
    assert shut_down(11).order(19, "start").at(20, DaemonStarted("agent", "a1")).status(NAME) == "held"


@pytest.mark.parametrize(
    ("host", "primitive", "status"),
    [("a1", "kill", "untested"), ("master", "kill", "violated"), ("a1", "fill-disk", "violated")],
)
def test_a_shutdown_need_not_outlive_a_kill_of_its_own_host(host, primitive, status):
    assert Story().order(1, "shutdown").fault(1.1, 2, [host], primitive).status(NAME) == status
