"""No vacuous pass, and no accusation from silence."""

from contextlib import suppress
from itertools import combinations
from pathlib import Path

import pytest
from stories import Story

from gridquake.history import events as e
from gridquake.history.jsonl import read_history
from gridquake.invariants.rules.no_daemon_crash import NoDaemonCrash
from gridquake.runner.errors import Abandoned
from gridquake.verdicts.builder import VerdictBuilder


def healthy():
    return Story().running("j").succeed(1, "j")


def test_a_pass_needs_a_whole_history_and_a_tested_invariant():
    assert healthy().result().verdict == "passed"
    assert healthy().result(ended=False).verdict == "inconclusive"
    assert healthy().result(tests=["honest-ack"]).verdict == "inconclusive"
    assert Story().result().verdict == "inconclusive"


def test_a_violation_stands_in_a_history_that_is_cut_off():
    assert healthy().at(2, e.DaemonExited("agent", "a1")).result(ended=False).verdict == "violated"


def test_an_unconfirmed_fault_is_inconclusive():
    result = healthy().at(2, e.FaultOrdered(1, "black-hole", "drop", ["a1"])).result()
    assert (result.verdict, result.reason) == ("inconclusive", "the fault black-hole was not seen to take effect")


def test_a_broken_expectation_stands_beside_a_violation_or_a_doubt():
    story = healthy().at(2, e.ExpectationBroken("job j", "is late"))
    assert [v.invariant for v in story.result().violations] == ["expectation"]
    story.at(2, e.DaemonExited("agent", "a1"))
    assert [v.invariant for v in story.result().violations] == ["no-daemon-crash", "expectation"]
    assert [v.invariant for v in story.result(blind=["runner"]).violations] == ["expectation"]


def test_taking_sources_out_of_a_clean_history_accuses_nobody(cli):
    folders = [result["dir"] for result in cli("run", "--json", "--jobs=2").results if result["dir"]]
    assert folders
    for folder in folders:
        header, events = read_history("", enumerate(Path(folder, "history.jsonl").read_text().splitlines()))
        events = list(events)
        sources = sorted({event.source for event in events})
        for removed in [*combinations(sources, 1), *combinations(sources, 2)]:
            verdicts = VerdictBuilder(header)
            for event in events:
                if event.source not in removed:
                    verdicts.judge.observe(event)
            assert not verdicts.result().violations, (folder, removed)


def test_a_failing_invariant_is_an_error_and_never_a_pass(trial, monkeypatch):
    monkeypatch.setattr(NoDaemonCrash, "_exited", lambda self, event: 1 / 0)
    run = trial()
    with suppress(Abandoned):
        run.cluster.master.crash_and_restart()
    assert (run.conclude().verdict, run.result.reason) == ("error", "ZeroDivisionError: division by zero")


@pytest.mark.parametrize(("within", "verdict"), [(None, "inconclusive"), ("3s", "violated")])
def test_a_wait_accuses_only_if_it_sets_its_own_deadline(trial, within, verdict):
    run = trial()
    with pytest.raises(Abandoned, match=r"is running after .* s, and not succeeded; .* `finish` step"):
        run.cluster.submit().wait("succeeded", within=within)
    assert run.conclude().verdict == verdict


def test_a_state_that_does_not_stay_is_a_violation(trial):
    run = trial()
    job = run.cluster.submit()
    job.wait("running")
    job.finish()
    with pytest.raises(Abandoned):
        job.expect("running", for_="5s")
    assert [v.message for v in run.conclude().violations] == ["is succeeded, but should stay running for 5 s"]


def test_a_refused_command_ends_the_test_unless_it_may_fail(trial):
    run = trial()
    job = run.cluster.submit()
    assert job.release(may_fail=True) == "refused"
    with pytest.raises(Abandoned, match="refused"):
        job.release()
    assert run.conclude().verdict == "inconclusive"
