import json

import pytest

from gridquake.invariants.rules.no_stale_claim import NoStaleClaim
from gridquake.schedulers.reference import DEFECTS


@pytest.mark.parametrize("seeds", [1, pytest.param(3, marks=pytest.mark.long)])
def test_selftest_holds(cli, seeds):
    ran = cli("selftest", f"--seeds={seeds}", "--json")
    assert ran.status == 0, ran.err
    trials = json.loads(ran.out)["trials"]
    caught = {trial["defect"] for trial in trials if trial["example"] and trial["seeds"] == seeds}
    assert set(DEFECTS) - caught == {"dependency-blowup", "exponential-cycle-check", "descriptor-leak"}


def test_selftest_fails_when_an_invariant_is_blind(cli, monkeypatch):
    monkeypatch.setattr(NoStaleClaim, "report", lambda *arguments: None)
    ran = cli("selftest", "--seeds=1")
    assert ran.status == 1
    assert "MISSED       keep-idle-claim" in ran.out


def test_selftest_fails_when_an_invariant_accuses_the_clean_build(cli, monkeypatch):
    monkeypatch.setattr(NoStaleClaim, "is_late", lambda *arguments: True)
    monkeypatch.setattr(NoStaleClaim, "limits", ())
    ran = cli("selftest", "--seeds=1")
    assert ran.status == 1
    assert "NOT PASSED   the clean build in stale-claim" in ran.out
