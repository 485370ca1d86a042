"""What a run reads from a pipe, and what a run leaves in its folder."""

import os
from pathlib import Path

import pytest

from gridquake.folder_walk import files_below
from gridquake.load import generator

KNOWN = "accepted: [{scenario: s, invariant: honest-ack, reason: reported upstream}]"
SUSPEND = "steps: [submit: {as: j, traits: local}, wait: {job: j, is: running}, suspend: j]"


@pytest.fixture
def piped_findings():
    reading, writing = os.pipe()
    os.write(writing, KNOWN.encode())
    os.close(writing)
    yield f"/dev/fd/{reading}"
    os.close(reading)


def test_accepted_findings_may_come_from_a_pipe(cli, piped_findings):
    Path("s.yaml").write_text(SUSPEND)
    ran = cli("run", "s.yaml", "--defect=ack-without-suspend", f"--known={piped_findings}", "--repeat=2", "--json")
    assert ran.status == 0, ran
    assert [result["accepted"] for result in ran.results] == [True, True]


def test_pytest_takes_accepted_findings_from_a_pipe(pytester, piped_findings):
    pytester.makefile(".yaml", **{"scenarios/s": SUSPEND, "scenarios/t": "steps: [submit: {as: j, payload: succeed}]"})
    options = "scheduler=reference", "defect=ack-without-suspend", f"known={piped_findings}"
    pytester.runpytest(*(f"--gridquake-{it}" for it in options)).assert_outcomes(xfailed=1, passed=1)


def test_the_log_of_locust_is_masked(cli, monkeypatch, tmp_path):
    (locustfile := tmp_path / "leaking.py").write_text("raise SystemExit('no login with password=s3cret')")
    monkeypatch.setattr(generator, "_LOCUSTFILE", locustfile)
    (result,) = cli("load", "--hosts=1", "--time=1s", "--json").results
    assert "locust exited with status 1: no login with password=***" in result["reason"]
    assert "no login with password=***" in Path(result["dir"], "locust.log").read_text()


def test_a_walk_follows_links_and_enters_no_folder_twice(tmp_path):
    top, outside = tmp_path / "top", tmp_path / "outside"
    for folder in (top, outside):
        folder.mkdir()
        (folder / "file").touch()
        (folder / "back").symlink_to(top)
    for name in ("a", "b"):
        (top / name).symlink_to(outside)
    assert files_below(top, Path.iterdir) == [top / "file", top / "a/file"]
