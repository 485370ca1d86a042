import json
import shlex
from pathlib import Path

import pytest

from gridquake.invariants import INVARIANTS
from gridquake.schedulers.reference import DEFECTS


def test_a_run_leaves_its_own_folder(cli):
    ran = cli("run", "retry-loop", "retry-loop", "--json")
    first, second = (Path(result["dir"]) for result in ran.results)
    assert ran.status == 0
    assert first != second
    assert {"history.jsonl", "result.json", "report.html", "master.log"} <= {path.name for path in first.iterdir()}
    assert json.loads((first / "result.json").read_text()) == ran.results[0]


# The result of `list-cut-short` has thousands of violations, and takes half a minute to write three times.
IN_SIM = [
    pytest.param(name, marks=[pytest.mark.long] * (name == "list-cut-short"))
    for name, defect in DEFECTS.items()
    if not defect.has_real_cost
]


@pytest.mark.parametrize("name", IN_SIM)
def test_a_defect_is_caught_live_by_its_replay_and_from_its_history(cli, name):
    defect = DEFECTS[name]
    ran = cli("run", defect.scenario, "--defect", name, "--seed=3", "--json")
    assert (ran.status, ran.accused - {*defect.may_also, "expectation"}) == (1, set(defect.invariants))
    result = next(result for result in ran.results if result["violations"])
    assert name not in Path(result["dir"], "history.jsonl").read_text()
    assert cli("check", result["dir"], "--json").results[0]["violations"] == result["violations"]
    assert cli(*shlex.split(result["replay"])[1:], "--json").results[0]["violations"] == result["violations"]


def test_the_defects_cover_every_invariant():
    assert {name for defect in DEFECTS.values() for name in defect.invariants} == set(INVARIANTS)


def test_a_failure_states_the_promise_the_events_and_the_replay(cli):
    out = cli("run", "suspend-local-job", "--defect=ack-without-suspend").out
    assert "An acknowledged command takes effect" in out
    assert "job by-job beats on submit-1" in out
    assert "replay: gridquake run suspend-local-job " in out


def test_unsupported_fails_only_a_scenario_that_was_asked_for(cli):
    assert cli("run", "--jobs=2").status == 0
    ran = cli("run", "retry-loop", "huge-dependency-list", "--json")
    assert (ran.status, [result["verdict"] for result in ran.results]) == (3, ["passed", "unsupported"])


def test_the_runtime_is_never_swapped(cli):
    ran = cli("run", "--scheduler=htcondor", "--runtime=sim", "--json")
    assert (ran.status, {result["verdict"] for result in ran.results}) == (3, {"unsupported"})


def test_hosts_and_repeat(cli):
    results = cli("run", "unreachable-hosts", "--hosts=20", "--seed=5", "--repeat=2", "--json").results
    assert [(result["seed"], result["verdict"]) for result in results] == [(5, "passed"), (6, "passed")]
    assert len(list(Path(results[0]["dir"]).glob("agent-*.log"))) == 20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run retry-lop", "did you mean 'retry-loop'"),
        ("run nowhere.yaml", "nowhere.yaml: No such file"),
        ("run --defect keep-idle-clam", "did you mean 'keep-idle-claim'"),
        ("run --scheduler condor", "did you mean 'htcondor'"),
        ("run --scheduler htcondor --defect keep-idle-claim", "only the reference"),
        ("run --runtime dokcer", "did you mean 'docker'"),
        ("run --hosts 1000000", "from 1 to 5000 hosts"),
        ("run --out /dev/null/x", "cannot keep results here"),
        ("check nowhere.log", "No such file"),
        ("check .", "holds no gridquake history"),
    ],
)
def test_bad_usage_is_status_2(cli, arguments, message):
    ran = cli(*arguments.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize("kind", ["scenarios", "faults", "payloads", "invariants", "defects", "schedulers"])
def test_list(cli, kind):
    entries = json.loads(cli("list", kind, "--json").out)
    assert [line.split()[0] for line in cli("list", kind).out.splitlines()] == [entry["name"] for entry in entries]
    assert all(entry["description"] for entry in entries)


@pytest.fixture
def history(cli):
    return Path(cli("run", "retry-loop", "--json").results[0]["dir"], "history.jsonl")


def test_a_cut_off_history_never_passes(cli, history):
    assert cli("check", history).status == 0
    history.write_bytes(history.read_bytes()[:-20])
    assert cli("check", history).status == 3


def test_a_history_saved_on_windows_reads_the_same(cli, history):
    before = cli("check", history, "--json").results
    history.write_bytes(b"\xef\xbb\xbf" + history.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert cli("check", history, "--json").results == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"type":"daemon-started"', '"type":"nonsense"', ":2: damaged event"),
        ("gridquake_history", "something", "neither a gridquake history nor a log"),
    ],
)
def test_a_history_that_cannot_be_read_is_status_2(cli, history, old, new, message):
    history.write_text(history.read_text().replace(old, new))
    ran = cli("check", history)
    assert ran.status == 2
    assert message in ran.err


def test_outside_text_stays_text(cli, tmp_path):
    name = "<img src=x>\x1b[2J"
    (tmp_path / f"{name}.yaml").write_text("steps:\n- submit: a\n- wait: {job: a, is: held}\n")
    ran = cli("run", f"{name}.yaml")
    assert "<img src=x>\\x1b[2J" in ran.out
    assert "\x1b" not in ran.out
    assert "<img" not in next(tmp_path.glob("gridquake-out/*/report.html")).read_text()
