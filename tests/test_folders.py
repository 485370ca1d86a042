"""Scheduler folders, as far as they can be tried without containers."""

import json
import os
import subprocess
import sys

import pytest

from gridquake.planning.setup import choose
from gridquake.schedulers.folder import built_in_folders, load_folder
from gridquake.suites.selection import select


@pytest.fixture
def folder(tmp_path):
    def write(text, name="mine", **files):
        (tmp_path / name).mkdir(exist_ok=True)
        for file, content in {"scheduler.yaml": text, **files}.items():
            (tmp_path / name / file).write_text(content)
        return str(tmp_path / name)

    return write


def test_a_folder_changes_only_what_it_names(folder):
    stock = load_folder("slurm").file
    file = load_folder(
        folder("extends: slurm\ncommands: {hold: my-hold, drain: }\npromises: {reply_time: {value: 1s, basis: b}}")
    ).file
    assert file.commands.keys() == stock.commands.keys() - {"drain"}
    assert (file.commands["hold"].run, file.commands["hold"].by) == ("my-hold", ["job"])
    assert (file.promises["reply_time"].setting, file.promises["retry_cap"]) == (None, stock.promises["retry_cap"])


def test_a_setting_reaches_the_daemons_and_the_promises(cli, folder):
    folder("extends: reference\nconfig: {retry_cap: 1}", "base")
    (result,) = cli("run", "retry-loop", "--scheduler", folder("extends: ../base"), "--json").results
    assert (result["verdict"], result["promises"]["retry_cap"]["value"]) == ("passed", 1)


def test_defaults_are_scaled_with_the_timers_and_say_so(cli, folder):
    mine = folder("extends: reference\ntimers_sped_up: 30\npromises: {idle_claim_time: , effect_time: }")
    promises = cli("run", "healthy", "--scheduler", mine, "--json").results[0]["promises"]
    assert (promises["idle_claim_time"]["value"], promises["effect_time"]["value"]) == (20, 10)
    assert "gridquake's default of 600 s" in promises["idle_claim_time"]["basis"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("extends: slrum", "scheduler.yaml:1: unknown scheduler 'slrum'; did you mean 'slurm'"),
        ("extends: .", "in a circle"),
        ("extends: slurm\nimgae: x", "mine/scheduler.yaml:2: unknown key 'imgae'"),
        ("extends: slurm\npackages: nightly", "scheduler.yaml:2: no .deb or .rpm file"),
        ("extends: slurm\ncommands: {submit: }", "'submit' is missing"),
        ("extends: slurm\ncommands: {cancel: {run: x, by: address}}", "cancel cannot be given by address"),
        ("extends: slurm\ncommands: {status: {run: x, on: mastr}}", "did you mean 'master'"),
        ("extends: slurm\noutput: {job: '(?P<id>.*)'}", "needs a group (?P<state>...)"),
        ("extends: slurm\nconfig: {'a b': 1}", "not a valid name for a setting"),
        ("extends: slurm\nadapter: acme", "scheduler.yaml:2: unknown adapter"),
    ],
)
def test_a_mistake_is_found_before_anything_starts(cli, folder, text, message):
    ran = cli("run", "healthy", "--scheduler", folder(text))
    assert (ran.status, message in ran.err) == (2, True), ran.err


def test_a_change_at_the_end_of_a_long_pattern_is_one_that_resume_sees(folder):
    def digest(pattern):
        return select("healthy", choose(folder(f"extends: slurm\noutput: {{refused: {pattern}}}"), "sim"))[0].inputs

    assert digest("x" * 300) == digest("x" * 300) != digest("x" * 301)


def test_init_overwrites_nothing(cli, tmp_path):
    assert cli("init", "new").status == 0
    (tmp_path / "new/toy.sh").write_text("mine")
    (tmp_path / "new/Dockerfile").unlink()
    assert cli("init", "new").status == 2
    assert ((tmp_path / "new/toy.sh").read_text(), (tmp_path / "new/Dockerfile").exists()) == ("mine", False)


@pytest.mark.parametrize("name", built_in_folders())
def test_init_offers_each_stock_finding(cli, name):
    cli("init", "new", "--extends", name, "--accept-stock")
    setup = choose("new", None)
    assert [str(finding) for finding in setup.known] == [str(finding) for finding in setup.folder.file.stock_findings]


def test_doctor_finds_nothing_wrong_with_the_reference(cli):
    ran = cli("doctor", "--json")
    # This machine may lack Docker or Toxiproxy, which virtual time does not need.
    assert (ran.status, {check["status"] for check in json.loads(ran.out)["checks"]} - {"missing"}) == (0, {"ok"})


def test_a_scheduler_is_found_by_entry_point(folder, tmp_path):
    mine = folder("extends: reference\nadapter: acme")
    (tmp_path / "acme.py").write_text(
        "from pathlib import Path\nfrom gridquake.schedulers.reference.adapter import ReferenceScheduler\n"
        f"class Acme(ReferenceScheduler):\n    folder = Path({mine!r})\n"
        "    async def control_jobs(self, *arguments):\n        return 'done, honestly'\n"
    )
    (metadata := tmp_path / "acme-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[gridquake.schedulers]\nacme = acme:Acme\n")
    command = [sys.executable, "-m", "gridquake", "run", "healthy", "--scheduler=acme"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert (done.returncode, "done, honestly" in done.stdout) == (1, True), done
