"""Files of each format, as they were first written. They are never made again: a new format gets samples of its own."""

import json
import shutil
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from gridquake.history.events import AnyEvent, FaultRepeated
from gridquake.history.jsonl import read_history
from gridquake.planning.plan import check_scenario
from gridquake.planning.setup import choose
from gridquake.report import files
from gridquake.scenario.faults import find_fault
from gridquake.scenario.findings import load_known
from gridquake.scenario.model import ScenarioFile
from gridquake.scenario.site import Site, load_site
from gridquake.scenario.steps import STEPS, Inject, flattened
from gridquake.scenario.yaml_file import fields_of
from gridquake.schedulers.file import SchedulerFile
from gridquake.schedulers.folder import load_folder
from gridquake.suites.selection import select_file

SAMPLES = Path(__file__).parent.parent / "formats"


def is_within(saved, read):
    """Whether nothing that was saved has been dropped or changed."""
    if isinstance(saved, dict):
        return all(key in read and is_within(value, read[key]) for key, value in saved.items())
    if isinstance(saved, list):
        return len(saved) == len(read) and all(map(is_within, saved, read))
    return saved == read


def test_the_history_has_every_event_of_format_1_and_is_read_whole(cli):
    lines = (path := SAMPLES / "run/history.jsonl").read_text().splitlines()
    header, events = read_history("sample", enumerate(lines))
    records = [header, *events]
    assert {type(event) for event in records[1:]} == set(get_args(AnyEvent)) - {FaultRepeated}
    assert is_within(list(map(json.loads, lines)), msgspec.to_builtins(records))
    assert "expectation" in cli("check", shutil.copy(path, "."), "--json").accused


def test_the_result_is_read_whole():
    saved = json.loads((SAMPLES / "run/result.json").read_text()) | {"dir": str(SAMPLES / "run")}
    assert is_within(saved, msgspec.to_builtins(files.load(SAMPLES / "run")))


def test_the_scenario_has_every_key_and_step():
    setup = choose("reference", "sim")
    first, second = (work.scenario for work in select_file(SAMPLES / "scenario.yaml", setup))
    assert (first.case, second.case) == ({"by": "name"}, {"by": "address"})
    assert first.needs.places.keys() >= fields_of(ScenarioFile).keys() - {"matrix"}
    kinds = {getattr(step, "verb", type(step)) for step in flattened(first.steps)}
    assert [verb for verb, kind in STEPS.items() if not kinds & {verb, kind}] == []
    assert check_scenario(setup, first).lacking == ["the sim runtime cannot run commands on hosts"]
    assert {work.scenario.name for work in select_file(SAMPLES / "sweep.yaml", setup)} == {"restart-sweep"}


def test_an_unchanged_scenario_has_the_digest_that_the_first_release_gave_it(tmp_path):
    """Otherwise `compare` takes it for rewritten, and can call no violation new or fixed against older results."""
    steps = "[submit: job, run: {host: master, command: date}]"

    def digest(steps):
        (tmp_path / "s.yaml").write_text(f"steps: {steps}")
        return select_file(tmp_path / "s.yaml", choose("reference", "sim"))[0].script

    assert digest(steps) == "f6f162975cb85632" != digest(steps.replace("date", "date, touches: nothing"))


def test_the_description_of_a_fault_is_no_part_of_a_digest(tmp_path):
    (tmp_path / "s.yaml").write_text("steps: [fault: {name: ./mine.yaml, on: master}]")

    def digest(description):
        (tmp_path / "mine.yaml").write_text(f"{{description: {description}, primitive: kill}}")
        return select_file(tmp_path / "s.yaml", choose("reference", "sim"))[0].script

    assert digest("Kills.") == digest("Kills the daemons.")


def test_the_fault_is_read():
    fault = find_fault(Inject(name=""), "name", str(SAMPLES / "fault.yaml"))
    assert (fault.delay.seconds, fault.jitter.seconds, fault.lasts.promise) == (0.2, 0.05, "host_timeout")


def test_the_folder_has_every_key():
    folder = load_folder(str(SAMPLES / "scheduler"))
    assert folder.file.places.keys() >= fields_of(SchedulerFile).keys()
    agent = folder.topology.hosts["node-a"]
    assert (agent.hostname, agent.environment) == ("node-a.example.org", {"TOY_SLOTS": "2"})
    assert (folder.topology.routes(), folder.image.base) == ([("node-a", "head", 7000)], "toy:2")


def test_the_site_has_every_key():
    site = load_site(SAMPLES / "site.yaml")
    assert site.places.keys() >= fields_of(Site).keys()
    assert (site.ssh_options, site.wall_time.seconds, site.allow.faults) == (["-p", "2222"], 1200, ["node-a"])


def test_the_known_findings_are_read():
    (finding,) = load_known(SAMPLES / "known-findings.yaml")
    assert finding.is_about("drain-by-address", {"order": "shutdown", "by": "name"})
    assert not finding.is_about("drain-by-address", {"order": "drain", "by": "name"})


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("run/history.jsonl", "check run/history.jsonl"),
        ("run/result.json", "report run"),
        ("scenario.yaml", "run scenario.yaml"),
        ("sweep.yaml", "run sweep.yaml"),
        ("fault.yaml", "run scenario.yaml"),
        ("scheduler/scheduler.yaml", "run healthy --scheduler=./scheduler"),
        ("scheduler/compose.yaml", "run healthy --scheduler=./scheduler"),
        ("site.yaml", "run healthy --scheduler=./scheduler --runtime=attach --site=site.yaml --dry-run"),
        ("known-findings.yaml", "run healthy --known=known-findings.yaml"),
    ],
)
def test_a_newer_one_is_refused_whatever_else_it_holds(cli, name, command):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    text = Path(name).read_text().replace("format: 1\n  roles", "format: 2\n  novel: 1\n  roles")
    text = text.replace("format: 1", "novel: 1\nformat: 2").replace('_history":1', '_history":3')
    Path(name).write_text(text.replace('_result": 1', '_result": 2'))
    ran = cli(*command.split())
    message = f"format {3 if 'history' in name else 2} needs a newer gridquake"
    assert (ran.status, f"{name}:" in ran.err, message in ran.err) == (2, True, True), ran.err
