"""What is saved, and what `gridquake report` makes of it again."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from stories import Story

from gridquake.history import events as e
from gridquake.history.errors import InputError
from gridquake.report import files, run_page
from gridquake.report.suite import write_suite
from gridquake.verdicts.result import Result

HOSTILE = "``` `\n# <img src=x> [a](b) ]]> \x00\x1b\ufffe password=hunter2"


def calm():
    return Story().running("job").succeed(1, "job")


def crashed():
    return calm().at(5, e.DaemonExited("master", "master"))


def drawn(folder):
    page = Path(folder, "report.html").read_text()
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])


def cases(out):
    suites = JUnitXml.fromfile(str(out / "junit.xml"))
    return {case.name: [type(it).__name__ for it in case.result] for suite in suites for case in suite}


def test_junit_tells_each_verdict_apart(keep, tmp_path):
    accepted = keep(crashed(), name="known", accepted=True)
    accepted.violations[0].accepted = "we know"
    results = [
        *(keep(calm(), name="calm", seed=seed) for seed in (0, 1, 1)),
        keep(crashed(), name="crash"),
        keep(calm(), name="vague", verdict="inconclusive"),
        accepted,
        Result(name="exotic", verdict="unsupported", reason="no such trait", scheduler="toy", runtime="docker"),
    ]
    write_suite(tmp_path / "out", results)
    assert cases(tmp_path / "out") == {
        **{f"calm (seed {seed})": [] for seed in ("0", "1", "1, run 2")},
        "crash": ["Failure"],
        "vague": ["Error"],
        "known": ["Skipped"],
        "exotic": ["Skipped"],
    }
    whole = JUnitXml.fromfile(str(tmp_path / "out/junit.xml"))
    assert (whole.tests, whole.failures, whole.errors, whole.skipped) == (7, 1, 1, 2)


def test_hostile_text_stays_text_and_secrets_are_masked(keep, tmp_path):
    story = calm().at(5, e.DaemonExited(HOSTILE, "master")).command(6, e.Submission, [HOSTILE], HOSTILE)
    result = keep(story, name=HOSTILE, scheduler=HOSTILE, reason=HOSTILE, images={"master": HOSTILE})
    write_suite(tmp_path / "out", [result, Result(name=HOSTILE, verdict="unsupported", reason=HOSTILE)])
    assert all("<img src=x>" in name for name in cases(tmp_path / "out"))
    rendered = MarkdownIt("commonmark").render((tmp_path / "out/summary.md").read_text())
    assert "&lt;img src=x&gt;" in rendered
    assert set(re.findall(r"<(\w+)", rendered)) == {"h1", "h2", "h3", "p", "ul", "li", "pre", "code"}
    assert rendered.count("<h1") == 1
    leaking = [path.name for path in tmp_path.rglob("*.*") if "hunter2" in path.read_text()]
    assert leaking == ["history.jsonl"]


def test_shards_merge_after_being_moved_and_copied(keep, cli, tmp_path):
    write_suite(tmp_path / "one", [keep(calm(), "one", name="calm"), Result(name="exotic", verdict="unsupported")])
    keep(crashed(), "two", name="crash")
    for shard in ("one", "two"):
        shutil.move(tmp_path / shard, tmp_path / "all" / shard)
    shutil.copytree(tmp_path / "all/two", tmp_path / "all/again")
    for page in tmp_path.rglob("*.html"):
        page.unlink()
    ran = cli("report", "all", "--json")
    assert (ran.status, cases(tmp_path / "all")) == (0, {"exotic": ["Skipped"], "calm": [], "crash": ["Failure"]})
    links = re.findall(r'href="([^"#]+)"', (tmp_path / "all/index.html").read_text())
    assert len(set(links)) == 2 and all((tmp_path / "all" / it.replace("%20", " ")).is_file() for it in links)
    assert all('href="../../index.html"' in (tmp_path / "all" / it.replace("%20", " ")).read_text() for it in links)


@pytest.mark.parametrize(
    "other",
    [
        {"scheduler": "mine"},
        {"choices": {"hosts": "9"}},
        {"images": {"master": "toy@sha256:2"}},
        {"versions": {"master": {"master": "2"}}},
        {"inputs": "b"},
        {"gridquake_version": "2"},
    ],
)
def test_different_builds_are_never_shown_as_one(keep, cli, other):
    usual = {"images": {"master": "toy@sha256:1"}, "versions": {"master": {"master": "1"}}, "inputs": "a"}
    for fields in ({}, {}, other):
        keep(calm(), page=False, **{"gridquake_version": "1"} | usual | fields)
    first, second = cli("report", "out").out.splitlines()[:2]
    assert (first, second.endswith(": 1 passed")) == ("toy in docker: 2 passed", True)
    assert "2 different builds" in Path("out/index.html").read_text()


@pytest.mark.parametrize(("kept", "verdict"), [(1, "inconclusive"), (0.9, "inconclusive"), (0, "error")])
def test_a_killed_run_never_passes(cli, kept, verdict):
    folder = Path(cli("run", "healthy", "--json").results[0]["dir"])
    for name in ("result.json", "report.html"):
        (folder / name).unlink()
    history = (folder / "history.jsonl").read_bytes()
    (folder / "history.jsonl").write_bytes(history[: int(kept * len(history))])
    assert [result["verdict"] for result in cli("report", folder, "--json").results] == [verdict]
    assert "it was killed" in (folder / "report.html").read_text()
    assert not (folder / "result.json").exists()
    cli("run", "healthy")
    assert cli("check", folder.parent).status == (0 if kept == 1 else 3)


@pytest.mark.parametrize(
    ("text", "said"),
    [('{"gridquake_result": 99}', "needs a newer gridquake"), ('{"gridquake_result": 1', "damaged"), ("[]", "damaged")],
)
def test_a_result_that_cannot_be_read_is_named(tmp_path, text, said):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(InputError, match=rf"result\.json: .*{said}"):
        files.load(tmp_path)


def test_a_folder_with_no_runs_is_bad_input(cli):
    Path("result.json").write_text("{}")
    assert [(it.status, it.err) for it in (cli("report", "."), cli("compare", "nowhere", "."))] == [
        (2, "gridquake: .: holds no gridquake run\n"),
        (2, "gridquake: nowhere: no such folder\n"),
    ]


def test_a_page_that_cannot_be_drawn_does_not_lose_the_result(keep, monkeypatch, capsys):
    monkeypatch.setattr(run_page, "page_data", None)
    assert files.load(Path(keep(crashed()).dir)).verdict == "violated"
    assert "report.html could not be drawn" in capsys.readouterr().err


def test_each_account_of_a_job_gets_its_own_bars(keep):
    story = Story().submit(1, "job").at(2, e.AttemptStarted("job", "a1")).start(2, "job")
    story.at(3, e.JobSeen("job", "suspended", "a1")).process(4, "job", "stopped")
    story.at(5, e.AttemptEnded("job", "a1", "interrupted")).at(5, e.JobSeen("job", "queued"))
    assert [(side, host, *rest) for side, host, _, *rest in drawn(keep(story, until=9).dir)["bars"]] == [
        ("said", "", "queued", 1, 2, ""),
        ("said", "a1", "running", 2, 3, ""),
        ("seen", "a1", "running", 2, 4, ""),
        ("said", "a1", "suspended", 3, 5, "interrupted"),
        ("seen", "a1", "stopped", 4, 9, "not ended"),
        ("said", "", "queued", 5, 9, "not ended"),
    ]


def test_only_failed_and_slow_probes_are_drawn(keep):
    story = Story()
    for sent, over, result in (
        (1.1, 1.2, "answered"),
        (2.5, 4.5, "timed-out"),
        (4.6, 6.5, "answered"),
        (7.9, 8.1, "answered"),
    ):
        story.at(over, e.Probed("master", "master", "read", result), earliest=sent)
    assert drawn(keep(story.submit(9, "job")).dir)["bars"][:-1] == [
        ["host", "master", "master", "not answering", 2.5, 6.5, ""]
    ]


def test_a_violation_by_one_job_of_a_large_command_points_to_that_job(keep):
    jobs, story = [f"j{number}" for number in range(9)], Story().running("j7")
    story.command(11, e.JobCommand, "suspend", "user", "alice", jobs).beat(18, "j7")
    assert {job for it in drawn(keep(story).dir)["violations"] for job in it["jobs"]} == {"j7"}


@pytest.mark.parametrize(
    ("started_at", "line"),
    [
        (0.5, "5.250 it"),
        (1.8e9, "2027-01-15 08:00:04,750 it"),
        (1.8e9, "[2027-01-15T08:00:04.750] it"),
        (1.8e9 - 0.75, "01/15/2027 08:00:04|it"),
    ],
)
def test_log_lines_are_put_on_the_historys_clock(keep, started_at, line):
    result = keep(crashed(), logs={"master.log": line, "locust.log": line}, started_at=started_at)
    assert drawn(result.dir)["logs"]["lines"] == [[4.75, 0, 1, "it"]]


def test_a_long_log_keeps_what_is_near_the_evidence_and_crowds_no_other_out(keep):
    logs = {"master.log": "".join(f"{n / 200:.3f} chatter\n" for n in range(10_000)), "a1.log": "50.000 rare\n"}
    kept = drawn(keep(crashed(), logs=logs, started_at=0).dir)["logs"]
    assert (len(kept["lines"]), kept["is_whole"]) == (3000, False)
    assert [text for at, _, _, text in kept["lines"] if at > 16] == ["rare"]


def test_help_imports_no_report():
    script = "from gridquake.cli.main import main\nimport sys\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "gridquake.cli.main" in modules and not {"jinja2", "gridquake.report.files"} & set(modules)
