"""A stall of the test machine puts a verdict off. It does not take the verdict away."""

from pathlib import Path

import pytest
from junitparser import JUnitXml

from gridquake.history.events import MachineStalled
from gridquake.runner import reruns
from gridquake.runner.observing.journal import Journal


@pytest.fixture
def stalling(monkeypatch, tmp_path):
    """Makes the machine seem to stall from 1 s to `until_s`, in so many runs."""

    def stall(runs, until_s):
        start, left = Journal.__init__, [runs]

        def start_with_stalls(journal, *arguments):
            start(journal, *arguments)
            left[0] -= 1
            for second in range(2, until_s + 1) if left[0] >= 0 else ():
                journal._loop.call_later(second, journal.record, MachineStalled(), second - 1)

        monkeypatch.setattr(Journal, "__init__", start_with_stalls)

    return stall


def test_the_run_watches_on_until_the_doubt_is_settled_and_then_stops(cli, stalling):
    Path("s.yaml").write_text("steps: [submit: {as: j, traits: local}, wait: {job: j, is: running}, suspend: j]")
    stalling(runs=1, until_s=30)
    (result,) = cli("run", "s.yaml", "--defect=ack-without-suspend", "--json").results
    assert (result["verdict"], result["earlier_tries"]) == ("violated", [])
    assert 30 < result["violations"][0]["evidence"][-1]["latest"] < 36


@pytest.mark.parametrize(
    ("stalled_runs", "verdict", "tries"), [(1, "violated", 1), (9, "inconclusive", reruns.MOST_RERUNS)]
)
def test_what_only_a_stall_left_open_is_run_again_a_few_times(cli, stalling, stalled_runs, verdict, tries):
    steps = "submit: {as: j, traits: local, lasts: 6s}, wait: {job: j, is: running}, suspend: j"
    Path("s.yaml").write_text(f"steps: [{steps}]")
    stalling(runs=stalled_runs, until_s=8)
    (result,) = cli("run", "s.yaml", "--defect=ack-without-suspend", "--json").results
    assert (result["verdict"], len(result["earlier_tries"])) == (verdict, tries)
    assert len([*Path("gridquake-out").rglob("history.jsonl")]) == 1
    assert len([*Path(result["dir"]).rglob("stalled-history.jsonl")]) == tries


@pytest.mark.parametrize(("lasts", "verdict"), [("6500ms", "passed"), ("20s", "violated")])
def test_a_wait_with_a_deadline_gets_back_the_time_that_a_stall_took(cli, stalling, lasts, verdict):
    Path("s.yaml").write_text(
        f"steps: [submit: {{as: j, lasts: {lasts}}}, wait: {{job: j, is: succeeded, within: 2s}}]"
    )
    stalling(runs=1, until_s=5)
    assert cli("run", "s.yaml", "--json").results[0]["verdict"] == verdict


@pytest.mark.parametrize("way_in", ["run", "pytest"])
@pytest.mark.parametrize(("stalled_runs", "verdict"), [(1, "violated"), (9, "inconclusive")])
def test_the_reports_count_a_run_and_its_earlier_tries_as_one(
    cli, pytester, capsys, stalling, way_in, stalled_runs, verdict
):
    steps = "submit: {as: j, traits: local, lasts: 6s}, wait: {job: j, is: running}, suspend: j"
    file, out = pytester.makefile(".yaml", **{"scenarios/s": f"steps: [{steps}]"}), pytester.path / "out"
    options = "scheduler=reference", "defect=ack-without-suspend", f"out={out}"
    stalling(runs=stalled_runs, until_s=8)
    if way_in == "run":
        cli("run", file, *(f"--{it}" for it in options))
    else:
        ran = pytester.runpytest(file, *(f"--gridquake-{it}" for it in options))
        ran.assert_outcomes(failed=1)
        ran.stdout.fnmatch_lines(["*an earlier try was inconclusive*"])
        capsys.readouterr()

    def overviews():
        cases = [case.result[0].type for suite in JUnitXml.fromfile(str(out / "junit.xml")) for case in suite]
        return cases, (out / "summary.md").read_text().splitlines()[0]

    assert overviews() == ([verdict], f"# gridquake: 1 {verdict}")
    assert [result["verdict"] for result in cli("report", out, "--json").results] == [verdict]
    assert overviews() == ([verdict], f"# gridquake: 1 {verdict}")
    assert [result["verdict"] for result in cli("check", out, "--json").results] == [verdict]
