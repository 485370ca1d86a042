import pytest
from stories import Story

from gridquake.history import events as e

NAME = "view-matches-hosts"


@pytest.mark.parametrize(("noticed_at", "status"), [(11.9, "held"), (12.6, "violated")])
def test_a_phantom(noticed_at, status):
    assert Story().running("j").process(2, "j", "gone").at(noticed_at, e.JobSeen("j", "failed")).status(NAME) == status


@pytest.mark.parametrize(("killed_at", "status"), [(11.9, "held"), (12.6, "violated")])
def test_an_orphan(killed_at, status):
    assert Story().running("j").at(2, e.JobSeen("j", "queued")).process(killed_at, "j", "gone").status(NAME) == status


def test_the_clock_waits_for_a_fault_on_the_jobs_host():
    def story(host):
        return Story().running("j").fault(1, 20, [host]).process(2, "j", "gone").at(39, e.JobSeen("j", "failed"))

    assert (story("a1").status(NAME), story("a2").status(NAME)) == ("held", "violated")


def test_a_success_needs_a_witness_unless_the_payload_has_none():
    for witnessed, status in ((True, "violated"), (False, "untested")):
        assert Story().submit(1, "j", witnessed=witnessed).at(2, e.JobSeen("j", "succeeded")).status(NAME) == status


@pytest.mark.parametrize(("noticed_at", "status"), [(31.9, "held"), (32.6, "violated")])
def test_a_scheduler_may_declare_that_it_is_slow_to_notice(noticed_at, status):
    story = Story(notice_time=20).running("j").process(2, "j", "gone")
    assert story.at(noticed_at, e.JobSeen("j", "failed")).status(NAME) == status


def test_a_job_that_is_suspended_before_its_witness_has_spoken_is_no_phantom():
    story = Story().submit(1, "j").at(2, e.JobSeen("j", "suspended", "a1"))
    assert story.status(NAME) == "untested"
    assert (
        Story().running("j").at(1, e.JobSeen("j", "suspended", "a1")).process(2, "j", "gone").status(NAME) == "violated"
    )


@pytest.mark.parametrize(("outage_s", "status"), [(1, "violated"), (5, "held")])
def test_a_job_that_exited_well_does_not_go_back_into_the_queue_for_a_short_outage(outage_s, status):
    story = Story(outage_time=5).running("j", rerun=False).fault(1, 1 + outage_s, ["a1"], "reset")
    story.at(8, e.Witnessed("j", "j", "a1", "exit", 0)).process(8, "j", "gone")
    assert story.at(12, e.JobSeen("j", "queued")).status(NAME) == status


def test_a_job_that_exited_with_status_0_is_not_shown_as_failed():
    story = Story().running("j").at(1, e.Witnessed("j", "j", "a1", "exit", 0)).process(1, "j", "gone")
    assert story.at(2, e.JobSeen("j", "failed")).status("view-matches-hosts") == "violated"
    assert story.fault(0.5, 1.5, ["a1"], "freeze").status("view-matches-hosts") != "violated"


def test_a_job_that_spans_hosts_is_not_shown_as_running_on_only_one_of_them():
    story = Story().running("j", spans=2)
    assert story.status("view-matches-hosts") == "violated"
    assert story.at(1, e.Witnessed("j", "other", "a2", "start")).status("view-matches-hosts") == "held"
