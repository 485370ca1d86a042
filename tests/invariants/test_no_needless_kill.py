import pytest
from stories import Story

from gridquake.history import events as e
from gridquake.history.events import JobSeen

NAME = "no-needless-kill"


def killed(at=20, outage_time=5, **how):
    return Story(outage_time=outage_time).running("j", **how).process(at, "j", "gone")


def test_a_kill_needs_a_cause():
    assert killed().status(NAME) == "violated"
    assert Story().running("j").succeed(20, "j").status(NAME) == "held"


@pytest.mark.parametrize(
    "story",
    [
        killed().control(19, "cancel", "j", reply="unanswered"),
        killed().control(19, "hold", "j"),
        killed().order(19, "remove"),
        killed().fault(19, 19.1, ["a1"], "kill"),
        killed(spans=2).fault(19, 19.1, ["a2"], "power-off"),
    ],
)
def test_causes(story):
    assert story.status(NAME) == "held"


def test_a_fault_on_another_agent_is_no_cause():
    assert killed().fault(1, 19, ["a2"]).status(NAME) == "violated"


@pytest.mark.parametrize(("hosts", "primitive"), [(["master"], "kill"), (["a1"], "drop")])
@pytest.mark.parametrize(("lasts_s", "status"), [(4.9, "violated"), (5, "held")])
def test_a_job_outlives_a_short_outage(hosts, primitive, lasts_s, status):
    assert killed().fault(10, 10 + lasts_s, hosts, primitive).status(NAME) == status


def test_with_nothing_promised_any_outage_is_a_cause():
    assert killed(outage_time=None).fault(10, 10.1, ["master"], "kill").status(NAME) == "held"


def test_a_stall_of_the_test_machine_may_have_been_the_outage():
    assert killed().stall(10, 16).status(NAME) == "doubtful"


def test_an_exit_that_is_reported_late_is_no_kill():
    assert killed().at(22, e.Witnessed("j", "j", "a1", "exit", 0), earliest=19).status(NAME) == "held"


def test_a_cancel_by_user_may_reach_a_job_whose_submit_is_under_way():
    story = Story().at(1, e.Submission(8, ["j"], "bob")).at(1, e.JobCommand(9, "cancel", "user", "bob", []))
    assert story.start(1.1, "j").process(1.2, "j", "gone").status(NAME) == "held"


def test_a_job_that_could_not_have_been_accused_is_no_test():
    for story in (killed(has_options=True), killed().at(19, e.ShellCommand("a1"))):
        assert story.status(NAME) == "untested"


@pytest.mark.parametrize(("seen_as", "status"), [("held", "violated"), ("queued", "held")])
def test_a_hold_that_was_over_before_the_first_attempt_excuses_no_kill(seen_as, status):
    story = Story().submit(1, "j").control(2, "hold", "j").at(2.1, JobSeen("j", seen_as)).control(3, "release", "j")
    assert story.start(4, "j").process(20, "j", "gone").status("no-needless-kill") == status
