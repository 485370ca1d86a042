"""Healthy behaviour that looks like failure. Each story accuses nobody, and its sick twin is accused."""

from datetime import datetime
from random import Random

import pytest
from made_up_logs import attempts, sched_log
from stories import Story

from gridquake.history import events as e


def accused(story, until=100):
    result = story.result(until=until)
    assert [finding for finding in result.invariants if finding.status == "doubtful"] == []
    return {violation.invariant for violation in result.violations}


def rerun(old_ends_at, **limits):
    """Host a1 is cut off from 1 s to 20 s, and its job starts again on a2 at 10 s."""
    story = Story(**limits).running("j").fault(1, 20, ["a1"])
    story.at(10, e.JobSeen("j", "running", "a2")).at(10, e.Witnessed("j", "again", "a2", "start"))
    return story.beat(old_ends_at, "j").process(old_ends_at, "j", "gone")


def a_rerun_after_a_lost_host(sick):
    return rerun(11 if sick else 9, fencing_time=0)


def an_old_attempt_inside_the_fencing_window(sick):
    return rerun(19 if sick else 17, fencing_time=8)


def an_old_attempt_that_dies_soon_after_the_heal(sick):
    return rerun(36 if sick else 34)


def a_reconnect_within_the_lease(sick):
    story = Story(outage_time=5).running("j", rerun=False).fault(1, 4, ["a1"]).beat(5, "j")
    return story.process(6, "j", "gone").at(6, e.JobSeen("j", "failed")) if sick else story.succeed(6, "j")


def a_claim_that_is_reused(sick):
    story = Story()
    for time in range(0, 80, 10):
        story.at(time + 1, e.ClaimSeen("c", "a1", "idle")).at(time + (7 if sick else 5), e.ClaimSeen("c", "a1", "busy"))
    return story


def a_back_off_with_jitter(sick):
    story, random, time = Story().with_slots(1).submit(0, "j"), Random(1), 1
    for _ in range(6):
        story.at(time, e.AttemptStarted("j", "a1")).at(time, e.AttemptEnded("j", "a1", "failed"))
        time += random.uniform(5, 9) if sick else random.uniform(10, 14)
    return story.at(time, e.JobSeen("j", "failed"))


def preemptions(sick):
    story = Story().submit(0, "j")
    for number, time in enumerate(range(1, 60, 10)):
        story.at(time, e.AttemptStarted("j", "a1")).at(time, e.Witnessed("j", f"{number}", "a1", "start"))
        story.at(time + 5, e.ProcessSeen("j", f"{number}", "a1", "gone"))
        story.at(time + 6, e.AttemptEnded("j", "a1", "interrupted" if sick else "preempted"))
    return story


def many_bad_jobs_on_one_good_host(sick):
    story = Story()
    for time in range(1, 10):
        story.at(time, e.AttemptStarted(f"j{time}", "a1"))
        story.at(time + 0.5, e.AttemptEnded(f"j{time}", "a1", "launch-failed" if sick else "failed"))
    return story


def a_start_just_after_a_drain(sick):
    return Story().order(2, "drain").submit(2.1 if sick else 1.9, "j").start(2.2, "j")


def a_timed_out_command_that_takes_effect(sick):
    story = Story().running("j").process(30, "j", "gone").at(30, e.JobSeen("j", "cancelled"))
    return story.control(1, "cancel", "j", reply="acknowledged" if sick else "unanswered")


def a_timed_out_command_that_does_not(sick):
    return Story().running("j").beat(30, "j").control(1, "cancel", "j", reply="acknowledged" if sick else "unanswered")


def an_idle_host_beside_a_held_job(sick):
    story = Story().with_slots(1).submit(1, "j")
    return story if sick else story.control(2, "hold", "j").at(2, e.JobSeen("j", "held"))


def an_idle_host_beside_a_job_that_does_not_fit(sick):
    return Story().with_slots(1).running("filler").submit(1, "j", spans=1 if sick else 2)


def an_idle_host_that_is_kept_for_a_larger_job(sick):
    story = Story().with_slots(1).running("filler").submit(2, "small", user="bob")
    return story if sick else story.submit(1, "large", spans=2)


def a_supervised_restart(sick):
    story = Story().at(2, e.DaemonExited("master", "master")).at(2.5, e.DaemonStarted("master", "master"))
    return story if sick else story.fault(1, 3, ["master"], "terminate")


def a_cache_that_levels_off(sick):
    story = Story().running("j")
    for time in range(1, 50):
        story.at(time, e.ResourcesSeen("master", "master", 50 * (time if sick else min(time, 15)), 5, 5))
    return story


@pytest.mark.parametrize(
    ("story", "invariant"),
    [
        (a_rerun_after_a_lost_host, "no-double-run"),
        (an_old_attempt_inside_the_fencing_window, "no-double-run"),
        (an_old_attempt_that_dies_soon_after_the_heal, "no-double-run"),
        (a_reconnect_within_the_lease, "no-needless-kill"),
        (a_claim_that_is_reused, "no-stale-claim"),
        (a_back_off_with_jitter, "no-retry-loop"),
        (preemptions, "no-needless-kill"),
        (many_bad_jobs_on_one_good_host, "no-retry-loop"),
        (a_start_just_after_a_drain, "drain-by-address"),
        (a_timed_out_command_that_takes_effect, "honest-ack"),
        (a_timed_out_command_that_does_not, "honest-ack"),
        (an_idle_host_beside_a_held_job, "queue-makes-progress"),
        (an_idle_host_beside_a_job_that_does_not_fit, "queue-makes-progress"),
        (an_idle_host_that_is_kept_for_a_larger_job, "queue-makes-progress"),
        (a_supervised_restart, "no-daemon-crash"),
        (a_cache_that_levels_off, "bounded-resources"),
    ],
)
def test_only_the_sick_twin_is_accused(story, invariant):
    assert accused(story(sick=False)) == set()
    assert accused(story(sick=True)) == {invariant}


@pytest.fixture
def verdict(cli, tmp_path):
    def check(lines, *options):
        (tmp_path / "log").write_text("\n".join(lines) + "\n")
        return cli("check", "log", "--json", *options).results[0]["verdict"]

    return check


IDLE, RELEASED = "slot1: Changing activity: Busy -> Idle", "slot1: Changing state: Claimed -> Unclaimed"


@pytest.mark.parametrize(("ends_at", "expected"), [("10:09:00", "inconclusive"), ("10:11:00", "violated")])
def test_a_log_that_ends_mid_wait(verdict, ends_at, expected):
    assert (
        verdict([f"02/03/26 10:00:00 {IDLE}", f"02/03/26 {ends_at} slot2: Changing state: Owner -> Unclaimed"])
        == expected
    )


def test_time_that_runs_backwards_with_daylight_saving(verdict):
    assert (
        verdict([f"10/25/26 02:59:50 {IDLE}", f"10/25/26 02:00:10 {RELEASED}"], "--timezone=Europe/Berlin") == "passed"
    )


@pytest.mark.parametrize(("pause_s", "expected"), [(400, "passed"), (5, "violated")])
def test_time_that_runs_backwards_at_new_year(verdict, pause_s, expected):
    assert verdict(sched_log(attempts(7, pause_s, datetime(2025, 12, 31, 23, 59, 40)), "%m/%d %H:%M:%S")) == expected
