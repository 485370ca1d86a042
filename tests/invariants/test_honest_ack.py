import pytest
from stories import Story

from gridquake.history import events as e

NAME = "honest-ack"


def told(verb, reply="acknowledged"):
    return Story().running("j").control(1, verb, "j", reply=reply)


@pytest.mark.parametrize(("last_beat", "status"), [(6.0, "held"), (6.1, "violated")])
def test_a_suspended_job_stops_beating_in_time(last_beat, status):
    assert told("suspend").beat(last_beat, "j").process(6.2, "j", "stopped").status(NAME) == status


def test_a_beat_that_was_only_reported_late_is_not_evidence():
    assert told("suspend").beat(9, "j", earliest=5).process(9, "j", "stopped").status(NAME) == "held"


@pytest.mark.parametrize("reply", ["refused", "unanswered"])
def test_without_an_acknowledgement_nothing_is_promised(reply):
    assert told("suspend", reply).beat(30, "j").status(NAME) == "untested"


def test_an_effect_must_last():
    story = told("suspend").process(2, "j", "stopped").fault(3, 4, ["master"], "kill")
    assert story.process(30, "j", "running").beat(30, "j").status(NAME) == "violated"


@pytest.mark.parametrize("reply", ["acknowledged", "unanswered"])
def test_a_later_command_may_undo_it(reply):
    story = told("suspend").process(2, "j", "stopped").control(3, "continue", "j", reply=reply)
    assert story.process(4, "j", "running").beat(30, "j").status(NAME) == "held"


@pytest.mark.parametrize(("last_beat", "status"), [(35.0, "held"), (35.1, "violated")])
def test_the_clock_waits_for_a_partition_to_heal(last_beat, status):
    story = told("cancel").fault(0.5, 20, ["a1"]).at(1, e.JobSeen("j", "cancelled"))
    assert story.beat(last_beat, "j").process(35.2, "j", "gone").status(NAME) == status


def test_a_continued_job_must_run_again():
    assert told("suspend").process(2, "j", "stopped").control(3, "continue", "j").status(NAME) == "violated"


def test_a_cancelled_job_must_not_linger_stopped():
    story = told("suspend").process(2, "j", "stopped").control(3, "cancel", "j")
    assert story.at(3, e.JobSeen("j", "cancelled")).status(NAME) == "violated"


@pytest.mark.parametrize(("starts", "status"), [(False, "held"), (True, "violated")])
def test_a_held_job_does_not_start(starts, status):
    story = Story().submit(0.1, "j").control(1, "hold", "j").at(2, e.JobSeen("j", "held"))
    assert (story.start(20, "j") if starts else story).status(NAME) == status


def test_a_job_that_ends_by_itself_first_owes_nothing():
    assert told("suspend").succeed(1.1, "j").status(NAME) == "untested"


@pytest.mark.parametrize(("beats_until", "status"), [(5, "held"), (7, "violated")])
def test_with_no_watcher_a_suspension_is_known_by_its_silence(beats_until, status):
    story = Story().running("j").control(1, "suspend", "j").beat(beats_until, "j")
    assert story.status("honest-ack", blind=["watcher"]) == status


@pytest.mark.parametrize(("at", "undrained", "violated"), [(5.9, False, False), (6.1, False, True), (6.1, True, False)])
def test_a_drained_host_is_given_no_job(at, undrained, violated):
    story = Story().order(1, "drain").at(at, e.AttemptStarted("j", "a1"))
    if undrained:
        story.order(2, "undrain")
    assert (story.status("honest-ack") == "violated") == violated


@pytest.mark.parametrize(("killed_at", "status"), [(5.9, "untested"), (6.1, "violated")])
def test_a_command_may_be_lost_in_a_crash_before_it_is_durable(killed_at, status):
    story = Story(durable_time=5).running("j").control(1, "cancel", "j").fault(killed_at, 7, ["master"], "kill")
    assert story.beat(40, "j").status(NAME) == status


@pytest.mark.parametrize(("starts_at", "status"), [(11, "untested"), (11.1, "violated")])
def test_a_removed_host_starts_no_job(starts_at, status):
    assert Story().submit(0.5, "j").order(1, "remove").start(starts_at, "j").status(NAME) == status


@pytest.mark.parametrize(
    ("reruns", "shown_as", "status"),
    [(0, "running", "violated"), (None, "running", "held"), (None, "suspended", "violated")],
)
def test_a_suspend_outlives_the_jobs_process(reruns, shown_as, status):
    story = Story(suspended_reruns=reruns).running("j").control(1, "suspend", "j").process(2, "j", "stopped")
    story.fault(3, 4, ["a1"], "kill").process(3, "j", "gone").at(5, e.JobSeen("j", shown_as, "a2"))
    story.at(5, e.Witnessed("j", "again", "a2", "start")).at(30, e.Witnessed("j", "again", "a2", "beat"))
    assert story.status(NAME) == status


def test_a_refused_command_undoes_nothing():
    story = told("suspend").process(2, "j", "stopped").control(3, "continue", "j", reply="refused")
    assert story.process(4, "j", "running").beat(30, "j").status(NAME) == "violated"
