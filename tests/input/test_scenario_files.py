from pathlib import Path

import pytest

DRAIN = """\
tests: drain-by-address
matrix: {by: [name, address]}
steps:
  - submit: {as: old, host: agent-1, payload: run-until-told}
  - wait: {job: old, is: running}
  - drain: {host: agent-1, by: $by}
  - submit: {as: new, host: agent-1, payload: succeed}
  - finish: old
  - expect: {job: new, stays: queued, for: promise.start_time}
  - undrain: agent-1
  - wait: {job: new, is: succeeded}
"""


@pytest.mark.parametrize("saved", [DRAIN, "\ufeff" + DRAIN.replace("\n", "\r\n\r\n"), f"---\n{DRAIN.rstrip()}"])
def test_a_matrix_runs_each_case_however_the_file_was_saved(cli, saved):
    Path("mine.yaml").write_bytes(saved.encode())
    results = cli("run", "mine.yaml", "--json").results
    assert [(r["case"], r["verdict"]) for r in results] == [({"by": "name"}, "passed"), ({"by": "address"}, "passed")]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("tests: drain-by-address", "tests: drain-by-adress", 1, "did you mean 'drain-by-address'"),
        ("tests: drain-by-address", "format: 2", 1, "needs a newer gridquake"),
        ("tests: drain-by-address", "config: {leese_s: 1}", 1, "leese_s"),
        ("[name, address]", "[]", 2, "no cases"),
        ("run-until-told", "run-untl-told", 4, "did you mean 'run-until-told'"),
        ("as: old", "as: 'a b; c'", 4, "not a valid name"),
        ("as: old", "as: old, as: again", 4, "given twice"),
        ("as: old", "as: old, options: fast", 4, "'fast' is none of"),
        ("is: running", "is: runing", 5, "did you mean 'running'"),
        ("job: old, is", "jbo: old, is", 5, "unknown key 'jbo'"),
        ("{job: old, is: running}", "{job: old}", 5, "'is' is missing"),
        ("- drain:", "- drian:", 6, "did you mean 'drain'"),
        ("agent-1, by", "agent-9, by", 6, "unknown host or role 'agent-9'"),
        ("agent-1, by", "agent, by", 6, "several hosts have the role"),
        ("$by", "$bye", 6, "unknown value '$bye'"),
        ("as: new", "as: old", 7, "already has the name"),
        ("finish: old", "finish: older", 8, "did you mean 'old'"),
        ("finish: old", "finish: old.1", 8, "there is no job 'old.1'"),
        ("  - finish", "\t- finish", 8, "not valid YAML"),
        ("promise.start_time", "5", 9, "has no unit"),
        ("undrain: agent-1", "heal: cut", 10, "unknown fault 'cut'"),
        ("undrain: agent-1", "fault: {name: kill-daemon, on: master, daemon: agent}", 10, "unknown daemon"),
        (DRAIN, "", 1, "the file is empty"),
    ],
)
def test_a_mistake_gets_its_file_line_and_cause_before_anything_starts(cli, old, new, line, cause):
    Path("mine.yaml").write_text(DRAIN.replace(old, new, 1))
    ran = cli("run", "retry-loop", "mine.yaml")
    assert ran.status == 2
    assert f"mine.yaml:{line}: " in ran.err
    assert cause in ran.err
    assert not Path("gridquake-out").exists()


def test_an_unmapped_trait_is_unsupported_and_named(cli):
    Path("mine.yaml").write_text("steps:\n- submit: {as: a, traits: gpu}\n")
    (result,) = cli("run", "mine.yaml", "--json").results
    assert (result["verdict"], result["reason"]) == ("unsupported", "reference does not map the trait gpu")
