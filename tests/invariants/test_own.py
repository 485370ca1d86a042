"""A project's own invariants, starting from the manual's example."""

import json
import os
import re
import sys
from pathlib import Path

import pytest

from gridquake.history.errors import InputError
from gridquake.invariants import FILES_VARIABLE, INVARIANTS, own

EXAMPLE = re.findall(r"(?s)```python\n(.*?)```", (Path(__file__).parents[2] / "docs/invariants.md").read_text())[0]
# The opposite promise, which the reference breaks.
CONTRARY = EXAMPLE.replace("!=", "==")
SCENARIO = """
tests: runs-where-asked
steps:
  - submit: {as: job, host: agent-1, payload: succeed}
  - wait: {job: job, is: succeeded}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    built_in = dict(INVARIANTS)
    monkeypatch.setattr(own, "_loaded", [])
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "s.yaml").write_text(SCENARIO)

    def load(text, name="mine.py"):
        (tmp_path / name).write_text(text)
        own.load([tmp_path / name])

    yield load
    os.environ.pop(FILES_VARIABLE, None)
    INVARIANTS.clear()
    INVARIANTS.update(built_in)


def test_it_judges_a_run_and_a_saved_history(load, cli):
    load(EXAMPLE)
    load(EXAMPLE)
    (result,) = cli("run", "s.yaml", "--json").results
    assert result["verdict"] == "passed"
    assert {"invariant": "runs-where-asked", "status": "held", "triggered": 1} in result["invariants"]
    history = Path(result["dir"], "history.jsonl")
    history.write_text(history.read_text().replace('"host":"agent-1","did"', '"host":"agent-2","did"'))
    checked = cli("check", history)
    assert (checked.status, "job job asked for agent-1, and ran on agent-2" in checked.out) == (1, True)


def test_its_finding_can_be_accepted(load, cli):
    load(CONTRARY)
    Path("known.yaml").write_text("accepted: [{scenario: s, invariant: runs-where-asked, reason: for now}]")
    assert (cli("run", "s.yaml").status, cli("run", "s.yaml", "--known=known.yaml").status) == (1, 0)


def test_worker_processes_have_it(load, cli):
    load(EXAMPLE)
    assert json.loads(cli("explore", "--runs=8", "--jobs=2", "--json").out)["tested"]["runs-where-asked"] > 0


def test_it_fails_a_python_test(load, pytester):
    load(CONTRARY)
    pytester.makepyfile("def test_it(cluster): cluster.submit('succeed', host='agent-1').wait('succeeded')")
    outcome = pytester.runpytest("--gridquake-scheduler=reference")
    outcome.assert_outcomes(failed=1)
    assert "runs-where-asked" in outcome.stdout.str()


@pytest.mark.parametrize(
    "method",
    [
        "def __init__(self, world): 1 / 0",
        "def subscriptions(self): 1 / 0",
        "def witnessed(self, event): raise SystemExit(0)",
        "def witnessed(self, event): self.suspect('it', 'is wrong', [], ())",
        "def witnessed(self, event): self.suspect('it', 'is wrong', [event], ('witnesses'))",
        "def witnessed(self, event): self.suspect('it', 'is wrong', [event], ('witness',))",
        "def witnessed(self, event): self.suspect(event, 'is wrong', [event], ())",
        "def witnessed(self, event): import pytest; pytest.fail()",
        "def times_triggered(self): 1 / 0",
    ],
)
def test_an_exception_in_it_is_an_error(load, cli, method):
    load(f"{EXAMPLE}    {method}")
    (live,) = cli("run", "s.yaml", "--json").results
    for result in (live, *cli("check", live["dir"], "--json").results):
        assert result["verdict"] == "error"
        assert f"mine.py:{len(EXAMPLE.splitlines()) + 1}: " in result["reason"]
    assert '"how":"error"' in Path(live["dir"], "history.jsonl").read_text()


def test_a_handler_that_would_never_run_is_an_error(load, cli):
    load(EXAMPLE.replace("def witnessed", "async def witnessed"))
    assert "would never run" in cli("run", "s.yaml").out


def test_it_may_import_its_neighbours(load, tmp_path):
    (tmp_path / "our_rules.py").write_text("")
    load(f"import our_rules\n{EXAMPLE}")
    assert "runs-where-asked" in INVARIANTS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(Invariant):", "(Invariant)", "mine.py:4: SyntaxError"),
        ("Invariant, events", "Invariant, evens", "mine.py:1: ImportError"),
        ("(Invariant):", ":", "defines no subclass of Invariant"),
        ("runs-where-asked", "no-lost-job", "mine.py:4: RunsWhereAsked: the name 'no-lost-job' is taken"),
        ("runs-where-asked", "../up", "not lower-case words"),
        ("class Runs", "class RunsWhereAsked: pass\nclass Runs", "takes the place of the class on line 4"),
        ("name =", "title =", "give it a `name`"),
        ("def subscriptions", "def handlers", "give it a method `subscriptions`"),
        ('"witnesses"),)', '"witnesses"))', "a tuple of tuples"),
        ('"witnesses"', '"witness"', "did you mean 'witnesses'"),
        ("    trigger", "    limits = ('start',)\n    trigger", "unknown limit 'start'"),
    ],
)
def test_a_mistake_is_named(load, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(EXAMPLE.replace(old, new))
    assert "runs-where-asked" not in INVARIANTS


def test_two_files_cannot_share_a_name(load):
    load(EXAMPLE)
    with pytest.raises(InputError, match=r"other\.py:4: .* is taken"):
        load(EXAMPLE, "other.py")
