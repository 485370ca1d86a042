"""Figures and thresholds, on histories whose every time is known."""

import pytest
from stories import Story

from gridquake.figures.thresholds import Threshold
from gridquake.history import events as e
from gridquake.history.errors import InputError
from gridquake.history.jsonl import LoadAims, Replay


class Loaded(Story):
    def stage(self, time, name="", rate=None, missed=0):
        return self.at(time, e.LoadStage(name, rate, missed, time - 5))

    def job(self, due, late=0.0, takes=0.01, waits=0.1, reply="acknowledged"):
        """With `waits` None, it never starts."""
        number = self._commands = self._commands + 1
        name, answered = f"j{number}", due + late + takes
        self.at(due + late, e.Submission(number, [name], "alice"), earliest=due)
        self.at(answered, e.Answer(number, reply))
        if reply == "acknowledged":
            self.at(answered, e.JobSeen(name, "queued"))
        if reply == "acknowledged" and waits is not None:
            self.start(answered + waits, name).succeed(answered + waits + 0.1, name)
        return self

    def jobs(self, since, until, **how):
        """Ten a second."""
        for number in range(round(10 * (until - since))):
            self.job(since + number / 10 + 0.001, **how)
        return self

    def generator(self, since, until, users=10, busiest=0.1, own_share=0.1, machine_share=0.5, held_at=0):
        return self.at(until, e.GeneratorSeen(users, busiest, own_share, machine_share, held_at), earliest=since)

    def judged(self, *thresholds, is_ramp=False):
        return self.result(load=LoadAims(list(thresholds), is_ramp))


def steady():
    return Loaded().stage(1, "steady", 10).stage(11)


def test_percentiles_and_rates():
    story = steady().jobs(1, 10.5).jobs(10.5, 10.9, takes=0.3).job(10.95, takes=2)
    (stage,) = story.judged().load.stages
    submit = stage.times["submit"]
    assert (submit.count, submit.p50, submit.p95, submit.p99, submit.max) == (100, 0.01, 0.01, 0.3, 2)
    assert (stage.times["start"].p50, stage.times["finish"].p50) == (0.11, 0.21)
    assert (stage.submits, stage.finished, stage.failed_share) == (10, 9.5, 0)


def test_a_late_command_counts_from_when_it_was_due():
    assert steady().jobs(1, 11, late=3).judged().load.stages[0].times["submit"].p50 == 3.01


@pytest.mark.parametrize(
    ("kept", "broken"),
    [
        ("submit.p99=10ms", "submit.p99=9ms"),
        ("start.max=0.1 * promise.start_time", "start.max=0.02 * promise.start_time"),
        ("submits=9/s", "submits=9.1/s"),
        ("failed=10%", "failed=9.9%"),
    ],
)
def test_a_threshold_just_kept_and_just_broken(kept, broken):
    story = steady().jobs(1, 10).jobs(10, 11, reply="refused")
    assert story.judged(kept).verdict == "passed"
    assert [violation.invariant for violation in story.judged(broken).violations] == ["threshold"]


def test_a_scheduler_that_keeps_up_keeps_a_threshold_at_the_offered_rate():
    story = Loaded().stage(1, "steady", 10).stage(11.01).jobs(1, 11, waits=2)
    assert story.judged("submits=10/s", "finished=10/s").verdict == "passed"
    assert story.judged("finished=10.5/s").verdict == "violated"


def test_a_rate_is_not_reached_by_nothing_or_by_a_late_burst():
    assert steady().jobs(1, 11, waits=None).judged("finished=0.05/s").verdict == "violated"
    assert steady().jobs(1, 6, waits=5).jobs(6, 11).judged("finished=12/s").verdict == "violated"


def test_a_bound_or_a_figure_that_is_not_there_is_no_pass():
    assert steady().jobs(1, 11).judged("submit.p95=promise.outage_time").verdict == "inconclusive"
    blind = steady().jobs(1, 11).result(load=LoadAims(["queue=5"]), blind=["scheduler"])
    assert "queue was never measured" in blind.reason


def test_jobs_that_never_start_count_for_as_long_as_they_waited():
    story = steady().jobs(1, 10).jobs(10, 11, waits=None)
    (violation,) = story.judged("start.p95=20s").violations
    assert violation.message.startswith("start.p95 was 49.")


def test_turns_that_were_never_taken_count_as_failed():
    story = Loaded().stage(1, "steady", 20).jobs(1, 11).stage(11, missed=100)
    assert story.judged("failed=49%").verdict == "violated"
    # Those that were taken say nothing of the rest.
    assert story.judged("submit.p95=1s").verdict == "inconclusive"


def test_behind_a_long_queue_the_cap_excuses_slow_commands_and_not_slow_starts():
    story = steady().jobs(1, 11, late=1, waits=4).generator(2, 10, held_at=40)
    assert (story.judged("submit.p95=1s").verdict, story.judged("start.p95=1s").verdict) == ("inconclusive", "violated")


def test_a_threshold_on_what_never_happened_is_no_pass():
    result = steady().jobs(1, 11).judged("cancel.p95=1s")
    assert (result.verdict, "never measured" in result.reason) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("strain", "verdict"),
    [
        ({}, "violated"),
        ({"machine_share": 1}, "violated"),
        ({"machine_share": 1, "own_share": 0.4}, "inconclusive"),
        ({"busiest": 0.95}, "inconclusive"),
        ({"users": 4}, "inconclusive"),
        ({"held_at": 20}, "inconclusive"),
    ],
)
def test_the_scheduler_is_not_blamed_for_the_generator(strain, verdict):
    result = steady().jobs(1, 11, takes=0.5).generator(2, 10, **strain).judged("submit.p50=100ms")
    assert (result.verdict, bool(result.load.stages[0].limited_by)) == (verdict, verdict == "inconclusive")


def test_the_scheduler_is_not_blamed_for_a_machine_that_starves_it():
    story = steady().jobs(1, 11, takes=0.5).generator(2, 10).stall(3, 3.9)
    assert story.judged("submit.p50=100ms").verdict == "violated"
    assert story.stall(5, 5.2).judged("submit.p50=100ms").verdict == "inconclusive"


def struck(slow_until):
    story = Loaded().stage(1, "before", 10).stage(11, "during", 10).stage(21, "after", 10).stage(41)
    return story.fault(11, 21, ["master"]).jobs(1, 11).jobs(11, slow_until, takes=1.5).jobs(slow_until, 41)


def test_recovery_counts_from_the_healing_and_thresholds_spare_the_fault():
    result = struck(slow_until=26).judged("submit.p95=100ms", "recovery=6.5s")
    assert [stage.name for stage in result.load.stages] == ["before", "during", "recovering", "after"]
    # The last slow command was due at 25.9 s.
    assert (result.verdict, round(result.load.recovery_s, 1)) == ("passed", 6.4)
    assert struck(slow_until=26).judged("recovery=6s").verdict == "violated"


def test_what_the_fault_catches_under_way_does_not_count_against_the_time_before_it():
    story = struck(slow_until=21).job(10.99, takes=8, reply="unanswered").job(10.9, waits=15)
    assert story.judged("failed=0%", "submit.max=100ms", "start.max=1s").verdict == "passed"


def test_a_bound_that_is_longer_than_the_time_before_the_fault_is_not_tested_there():
    assert "in `before`, finish.p95 was never measured" in struck(slow_until=21).judged("finish.p95=11s").reason


def test_a_cluster_that_takes_nothing_more_after_the_fault_does_not_pass():
    story = Loaded().stage(1, "before").stage(11, "during").stage(21, "after").stage(41).jobs(1, 11)
    assert "had not recovered" in story.judged("submit.p95=1s").reason


def test_a_cluster_that_stays_slow_has_not_recovered():
    story = struck(slow_until=41)
    assert story.judged().load.recovery_s is None
    assert (story.judged("recovery=10s").verdict, story.judged("recovery=1m").verdict) == ("violated", "inconclusive")
    assert story.judged("recovery=1m", "submit.p95=1s").verdict == "inconclusive"


def test_a_ramp_gives_the_highest_rate_that_held():
    story = Loaded().stage(1, "10/s", 10).jobs(1, 11).stage(11).stage(15, "20/s", 20).jobs(15, 25, takes=1).stage(25)
    result = story.judged("submit.p95=100ms", is_ramp=True)
    assert (result.verdict, result.load.highest_rate) == ("passed", 10)
    result = story.judged("submit.p95=1ms", is_ramp=True)
    assert (result.verdict, result.load.highest_rate) == ("violated", None)


def test_a_rate_at_which_the_queue_grows_has_not_held():
    story = Loaded().stage(1, "10/s", 10).jobs(1, 6).jobs(6, 11, waits=2).stage(11)
    assert "did not keep up" in story.judged("submit.p95=1s", is_ramp=True).violations[0].message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("submit.p95", "as in submit.p95=200ms"),
        ("submit.p95=200", "has no unit"),
        ("sumbit.p95=1s", "did you mean 'submit.p95'"),
        ("finished=5", "such as 5/s"),
    ],
)
def test_a_mistaken_threshold_is_explained(text, said):
    with pytest.raises(InputError, match=said):
        Threshold.parse(text)


@pytest.mark.parametrize("threshold", ["finish.p95=1s", "submits=50/s", "submits=0/s", "failed=100%"])
def test_a_threshold_that_could_not_be_kept_or_broken_is_refused(cli, threshold):
    ran = cli("load", "--rate=2", "--mix=submitter", "--job-time=2s", f"--threshold={threshold}")
    assert (ran.status, f"the threshold {threshold}" in ran.err) == (2, True)


def test_windows_and_noise_follow_the_figures_through_a_stage():
    figures = steady().jobs(1, 6).jobs(6, 11, takes=0.05).judged().load
    assert [window.figures["submit.p50"] for window in figures.windows] == [0.01] * 5 + [0.05] * 5
    assert (figures.stages[0].noise["submit.p50"], figures.stages[0].noise["submits"]) == (0.04, 0)


def submits(story):
    return story.judged().load.stages[0].times.get("submit")


@pytest.mark.parametrize("reply", ["refused", "unanswered"])
def test_commands_that_fail_at_once_do_not_make_the_others_look_quick(reply):
    story = steady().jobs(1, 3, takes=0.2).jobs(3, 11, takes=0.001, reply=reply)
    assert (submits(story).p50, submits(story).count, submits(story).failed) == (0.2, 100, 80)
    assert story.judged("submit.p50=100ms").verdict == "violated"


def test_a_dead_master_has_no_answer_times():
    figures = steady().jobs(1, 11, takes=0.001, reply="unanswered").judged().load
    assert ("submit" in figures.stages[0].times, figures.stages[0].failed_share) == (False, 1)
    assert not any("submit.p50" in window.figures for window in figures.windows)


def test_commands_that_time_out_still_count_as_slow():
    assert submits(steady().jobs(1, 9).jobs(9, 11, takes=30, reply="unanswered")).p95 == 30
    assert submits(steady().jobs(1, 11, takes=30, reply="unanswered")).p50 == 30


def test_plots_and_the_table_agree_on_what_a_fault_catches_under_way():
    figures = struck(slow_until=21).job(10.99, takes=8, reply="unanswered").job(10.9, waits=15).judged().load
    before = figures.stages[0]
    windows = [window.figures for window in figures.windows if window.until <= before.until]
    assert max(it["failed"] for it in windows) == before.failed_share == before.noise["failed"] == 0
    assert max(it["submit.p95"] for it in windows) <= before.times["submit"].max
    assert max(it["start.p95"] for it in windows) <= before.times["start"].max


def test_a_rate_that_was_not_reached_is_no_pass_even_without_thresholds():
    result = Loaded().stage(1, "steady", 5000).jobs(1, 11).stage(11, missed=49_900).judged()
    assert (result.verdict, "49900 turns were missed" in result.reason) == ("inconclusive", True)


def test_a_replay_is_excused_only_the_submits_that_a_fault_turned_away():
    def verdict(refused_from, refused_until):
        story = Loaded().stage(1, "before", 10).stage(11, "during", 10).stage(21, "after", 10).stage(41)
        story.fault(11, 21, ["master"]).jobs(1, refused_from).jobs(refused_from, refused_until, reply="refused")
        return story.jobs(refused_until, 41).result(load=LoadAims(replay=Replay(1, 400))).verdict

    assert (verdict(11, 21), verdict(5, 21)) == ("passed", "inconclusive")
