import pytest
from stories import Story

from gridquake.history.events import DaemonExited, DaemonStarted

NAME = "no-daemon-crash"


def agent_exits():
    return Story().submit(1, "j").at(5, DaemonExited("agent", "a1")).at(5.01, DaemonStarted("agent", "a1"))


def test_an_exit_counts_though_the_daemon_is_back_at_once():
    assert agent_exits().status(NAME) == "violated"


@pytest.mark.parametrize(
    ("host", "reply", "status"),
    [
        ("a1", "acknowledged", "held"),
        ("a1", "unanswered", "held"),
        ("a1", "refused", "violated"),
        ("a2", "acknowledged", "violated"),
    ],
)
def test_a_shutdown_excuses_its_own_host_unless_refused(host, reply, status):
    assert agent_exits().order(2, "shutdown", host, reply=reply).status(NAME) == status


def test_a_shutdown_excuses_nothing_after_the_next_start():
    story = agent_exits().order(1, "shutdown").at(2, DaemonExited("agent", "a1"))
    assert story.order(3, "start").at(3, DaemonStarted("agent", "a1")).status(NAME) == "violated"


def test_a_start_need_not_call_off_a_shutdown_that_is_under_way():
    assert agent_exits().order(2, "shutdown").order(3, "start").status(NAME) == "held"


@pytest.mark.parametrize(("primitive", "status"), [("kill", "held"), ("drop", "violated")])
def test_only_a_kill_excuses_an_exit(primitive, status):
    assert agent_exits().fault(4, 6, ["a1"], primitive).status(NAME) == status


def test_without_a_record_of_commands_an_exit_is_not_pinned_on_the_scheduler():
    assert agent_exits().status(NAME, blind=["runner"]) == "doubtful"
