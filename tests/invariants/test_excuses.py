"""Each excuse in the ledger is needed, is shown in the result, and ends."""

import ast
from pathlib import Path

import pytest
from stories import Story

from gridquake.history import events as e
from gridquake.invariants import rules
from gridquake.invariants.excuses.ledger import LEDGER


def killed(at=20, **how):
    return Story(outage_time=5).running("j", **how).process(at, "j", "gone")


def waiting(starts_at=15, **how):
    return Story().with_slots(1).submit(1, "j", host="a1", **how).start(starts_at, "j")


def failing(outcome="failed", job="j"):
    story = Story()
    for time in range(1, 5):
        name = job or f"j{time}"
        story.at(time, e.AttemptStarted(name, "a1")).at(time + 0.5, e.AttemptEnded(name, "a1", outcome))
    return story


def bad_host():
    return failing("launch-failed", job=None)


def agent_restarts(at=5):
    return Story().submit(1, "j").restart(at, "a1")


def silent(at=20):
    return Story().submit(1, "j").at(at + 4, e.Probed("master", "master", "read", "timed-out"), earliest=at)


def cancelled_late(ends_at=14):
    story = Story().running("j").control(1, "cancel", "j").beat(ends_at, "j").process(ends_at, "j", "gone")
    return story.at(ends_at, e.JobSeen("j", "cancelled"))


def crowded():
    return Story().with_slots(1).running("j").submit(1, "k").start(2, "k").beat(3, "j").beat(3, "k")


def spanning():
    story = Story().running("j", spans=2).at(0.2, e.Witnessed("j", "other", "a2", "start"))
    return story.process(20, "j", "gone")


def behind_a_wide_job(spans):
    return Story().with_slots(1).running("k", "a2").submit(0.5, "wide", spans=spans).submit(1, "j")


# For each excuse: the invariant, and a story that would break it without that excuse.
NEEDED = {
    "cancel": ("no-needless-kill", killed().control(19, "cancel", "j", reply="unanswered")),
    "acknowledged-cancel": ("view-matches-hosts", killed(2).control(1, "cancel", "j")),
    "hold": ("no-needless-kill", killed().control(19, "hold", "j")),
    "suspend": ("no-oversubscription", crowded().control(0.5, "suspend", "j", reply="unanswered")),
    "release": ("no-retry-loop", failing().control(2.7, "release", "j")),
    "removal": ("no-needless-kill", killed().order(19, "remove")),
    "shutdown": ("no-daemon-crash", agent_restarts().order(2, "shutdown")),
    "shutdown-obeyed-late": ("no-daemon-crash", agent_restarts().order(2, "shutdown").order(3, "start")),
    "slipped-past-a-drain": ("no-needless-kill", killed(1).order(0.15, "drain")),
    "closed-host": ("queue-makes-progress", waiting().order(0.5, "drain").order(2, "undrain")),
    "host-put-back": ("no-retry-loop", bad_host().order(2.7, "undrain")),
    "reconfigure": ("no-retry-loop", bad_host().order(2.7, "reconfigure", "master")),
    "ordered-restart": (
        "no-daemon-crash",
        agent_restarts().command(2, e.HostCommand, "reconfigure", "name", "master", restarts=True),
    ),
    "outage": ("honest-ack", cancelled_late().fault(0.5, 2, ["a1"])),
    "fault-on-the-daemon": ("no-hung-listener", silent().fault(19, 30, ["master"])),
    "ordered-kill": ("no-daemon-crash", agent_restarts().fault(4, 6, ["a1"], "kill")),
    "starved-daemon": ("no-daemon-crash", agent_restarts().fault(1, 2, ["a1"], "fill-disk")),
    "fault-on-the-host": ("no-needless-kill", killed().fault(19, 19.1, ["a1"], "freeze")),
    "long-outage": ("no-needless-kill", killed().fault(10, 15, ["master"])),
    "not-yet-durable": (
        "no-lost-job",
        Story(durable_time=1).submit(1, "j").fault(1.5, 2, ["master"], "kill").at(2, e.JobUnlisted("j")),
    ),
    "daemon-starting": ("no-hung-listener", silent().restart(19, "master", "master")),
    "daemon-away": ("queue-makes-progress", waiting().restart(2, "a1")),
    "master-restarted": ("no-retry-loop", bad_host().restart(2.7, "master", "master")),
    "crash": ("no-needless-kill", killed().restart(19.9, "a1")),
    "preemption": ("no-needless-kill", killed().at(21, e.AttemptEnded("j", "a1", "preempted"))),
    "other-part-ended": ("no-needless-kill", spanning().at(19, e.Witnessed("j", "other", "a2", "exit", 1))),
    "backfill": ("no-needless-kill", killed(traits=["fetched-work"])),
    "failed-launch": ("queue-makes-progress", waiting().at(0.5, e.AttemptEnded("k", "a1", "launch-failed"))),
    "broken-host": (
        "queue-makes-progress",
        waiting(50).command(0.5, e.Submission, ["k"], "bob", host="a1", traits=["launch-fails"]),
    ),
    "room-for-a-wider-job": ("queue-makes-progress", behind_a_wide_job(2)),
    "shown-closed": ("queue-makes-progress", waiting(50).at(0.5, e.HostSeen("a1", True))),
    "starved-host": ("queue-makes-progress", waiting(50).fault(0.1, 0.2, ["a1"], "fill-disk")),
    "shell-command": ("no-needless-kill", killed().at(19, e.ShellCommand("a2"))),
    "native-options": ("no-needless-kill", killed(has_options=True)),
    "room-for-native-options": (
        "queue-makes-progress",
        Story().with_slots(2).running("k", has_options=True).submit(1, "j", host="a1"),
    ),
    "trait": ("queue-makes-progress", waiting(traits=["moves-files"])),
    "other-users": ("drain-by-address", Story().order(1, "shutdown").with_header(shared=True)),
}
SOURCES = {source.__name__.replace("_", "-"): source for source in LEDGER}


def accused(story):
    return {violation.invariant for violation in story.result().violations}


@pytest.mark.parametrize("name", sorted(SOURCES.keys() | NEEDED.keys()))
def test_an_excuse_is_needed_and_is_shown(name, monkeypatch):
    invariant, story = NEEDED[name]
    result = story.result()
    assert invariant not in accused(story)
    assert (invariant, name) in [(it.invariant, it.excuse) for it in result.excused + result.not_judged]
    monkeypatch.delitem(LEDGER, SOURCES[name])
    assert invariant in accused(story)


def test_no_rule_reads_a_fault_or_an_excuse():
    for path in Path(rules.__file__).parent.glob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        names = {it.attr for it in nodes if isinstance(it, ast.Attribute)}
        names |= {it.name for it in nodes if isinstance(it, ast.alias)}
        assert not [
            it for it in names if it.startswith("Fault") or it in ("faults", "disturbances", "deadline", "suspect")
        ]
        assert not [it for it in nodes if isinstance(it, ast.ImportFrom) and "excuses" in it.module]


@pytest.mark.parametrize(
    "story",
    [
        killed().order(10, "drain"),
        killed().order(10, "shutdown"),
        killed().order(10, "drain", reply="refused"),
        killed().order(1, "drain").order(2, "undrain"),
        killed().order(19, "remove", reply="refused"),
        killed().control(19, "cancel", "j", reply="refused"),
        killed().at(21, e.ShellCommand("a1")),
        killed().at(19, e.ShellCommand("a1", e.Touched())),
        killed().at(19, e.ShellCommand("a1", e.Touched(["k"], ["a2"]))),
        killed().submit(1, "k", has_options=True),
        killed().fault(1, 19, ["standby"]),
        killed().fault(1, 19, ["db"]),
        Story(outage_time=5, host_timeout=10).running("j").process(40, "j", "gone").fault(1, 2, ["a1"], "freeze"),
        Story(host_timeout=10).running("j").process(40, "j", "gone").control(1, "hold", "j").control(2, "release", "j"),
    ],
)
def test_what_is_no_cause_for_a_kill(story):
    assert "no-needless-kill" in accused(story)


@pytest.mark.parametrize("touched", [e.Touched(["j"]), e.Touched([], ["a1"]), e.Touched([], ["master"])])
def test_a_command_that_touches_the_job_leaves_its_kill_unjudged(touched):
    result = killed().at(19, e.ShellCommand("a2", touched)).result()
    assert [(it.invariant, it.subject) for it in result.not_judged] == [("no-needless-kill", "job j")]
    assert [it.status for it in result.invariants if it.invariant == "no-needless-kill"] == ["untested"]


@pytest.mark.parametrize(
    ("story", "is_excused"),
    [
        (cancelled_late(39).fault(0.5, 38, ["standby"]), False),
        (cancelled_late(39).fault(0.5, 38, ["db"]), False),
        (cancelled_late(39).fault(0.5, 38, ["a2"]), False),
        (cancelled_late(39).fault(0.5, 38, ["master"], peers=["db"]), False),
        (cancelled_late(39).fault(0.5, 38, ["db"]).with_header(vital_roles=["database"]), True),
        (cancelled_late(39).fault(0.3, 0.4, ["master"], "kill").fault(0.5, 38, ["standby"]), True),
    ],
)
def test_a_fault_excuses_only_the_work_that_depends_on_what_it_struck(story, is_excused):
    assert ("honest-ack" not in accused(story)) == is_excused


def test_one_ordered_kill_excuses_one_exit():
    assert "no-daemon-crash" in accused(agent_restarts().restart(5.5, "a1").fault(4, 50, ["a1"], "kill"))


def test_each_strike_of_a_repeating_kill_excuses_one_exit():
    story = agent_restarts().fault(4, 50, ["a1"], "kill").at(6, e.FaultRepeated(1)).restart(6.1, "a1")
    assert "no-daemon-crash" not in accused(story)
    assert "no-daemon-crash" in accused(story.restart(7, "a1"))


@pytest.mark.parametrize(
    ("exits_at", "comes_back", "is_a_crash"), [(10, False, False), (10, True, True), (50, False, True)]
)
def test_a_shutdown_that_a_kill_called_off_may_only_be_obeyed_soon(exits_at, comes_back, is_a_crash):
    story = Story(host_timeout=10).order(1, "shutdown").fault(2, 3, ["a1"], "kill").restart(2.1, "a1")
    story.restart(exits_at, "a1") if comes_back else story.at(exits_at, e.DaemonExited("agent", "a1"))
    assert ("no-daemon-crash" in accused(story)) == is_a_crash


@pytest.mark.parametrize(
    "story",
    [
        killed().command(19, e.JobCommand, "cancel", "user", "alice", ["j", "k"], reply="refused"),
        killed().fault(18.9, 19.1, ["master"], "discard").control(19, "cancel", "j", reply="refused"),
    ],
)
def test_a_refusal_may_hide_an_effect_if_it_names_several_jobs_or_crosses_a_bad_link(story):
    assert "no-needless-kill" not in accused(story)


def not_judged(story):
    return {(it.invariant, it.excuse) for it in story.result().not_judged}


def test_a_job_that_can_never_fit_is_no_reason_for_other_jobs_to_wait():
    assert "queue-makes-progress" in accused(behind_a_wide_job(3))


def test_a_host_that_is_closed_for_a_known_reason_leaves_nothing_unjudged():
    assert not not_judged(waiting(70).order(0.4, "drain").at(0.5, e.HostSeen("a1", True)))


def test_a_fault_on_a_standby_is_only_a_guess_while_a_master_is_up():
    story = cancelled_late(39).fault(0.3, 0.4, ["master"], "clock").fault(0.5, 38, ["standby"])
    assert ("honest-ack", "outage") in not_judged(story)
    assert not not_judged(story.restart(0.3, "master", "master", down_s=50))


def test_a_slot_is_not_lent_long_after_its_job_has_gone_on():
    story = Story(host_timeout=10).with_slots(1).running("j").control(1, "suspend", "j").control(2, "continue", "j")
    assert "no-oversubscription" in accused(story.submit(40, "k").start(41, "k").beat(42, "j").beat(42, "k"))


@pytest.mark.parametrize(("killed_at", "is_judged"), [(5, True), (50, False)])
def test_an_early_crash_does_not_explain_a_kill_for_ever(killed_at, is_judged):
    story = Story(durable_time=1, outage_time=5, host_timeout=10).running("j").fault(0.5, 0.6, ["master"], "kill")
    assert (not not_judged(story.process(killed_at, "j", "gone"))) == is_judged


def test_a_scheduler_that_promises_no_start_time_is_not_excused_for_ever():
    story = Story(start_time=None, host_timeout=10).running("j").fault(1, 2, ["a1"], "freeze").process(200, "j", "gone")
    assert "no-needless-kill" in {it.invariant for it in story.result(until=220).violations}


def test_a_cancel_does_not_hide_the_orphan_of_a_job_that_had_ended():
    story = Story().running("j").at(0.5, e.Witnessed("j", "child", "a1", "fork")).succeed(1, "j")
    assert "view-matches-hosts" in accused(story.control(2, "cancel", "j"))


def test_a_fault_on_an_agent_does_not_excuse_a_job_that_cannot_be_on_its_way_there():
    story = Story().running("k", "a2").submit(1, "j", after=["k"]).control(2, "cancel", "j").fault(1.5, 50, ["a1"])
    assert "honest-ack" in accused(story.at(40, e.JobSeen("j", "cancelled")))


def test_a_backup_that_takes_over_may_try_a_bad_host_afresh():
    assert "no-retry-loop" not in accused(bad_host().at(2.7, e.DaemonExited("master", "master", ordered=True)))


def test_an_outage_that_is_long_only_because_of_stalls_is_a_guess():
    story = killed().fault(10, 15, ["master"])
    assert not not_judged(story)
    assert not_judged(story.stall(11, 13)) == {("no-needless-kill", "long-outage")}


def test_the_first_of_many_drains_still_binds():
    story = Story().submit(0.5, "j")
    for number in range(40):
        story.order(1 + number, "drain")
    assert "drain-by-address" in accused(story.start(41, "j"))


def test_a_hold_may_hide_that_another_part_of_a_job_failed_to_launch():
    half = Story(outage_time=5).running("j", spans=2).process(20, "j", "gone")
    for story, is_accused in ((half, False), (spanning(), True)):
        story.control(20.2, "hold", "j").at(20.3, e.AttemptEnded("j", "a2", "interrupted"))
        assert ("no-needless-kill" in accused(story)) == is_accused
