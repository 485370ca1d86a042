"""The editors' schemas take what gridquake takes, and turn down the usual slips."""

import json
import re
from functools import cache
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from gridquake.cli.schema import SCHEMAS

ROOT = Path(__file__).parent.parent.parent
FILES = {
    "scenario": ["scenarios/*.yaml", "docs/found/*", "tests/explored/*", "tests/formats/s[cw]*.yaml"],
    "fault": ["faults/*.yaml", "tests/formats/fault.yaml"],
    "scheduler": ["topologies/*/scheduler.yaml", "harness/gridquake/cli/starter/sch*", "tests/formats/*/sch*"],
    "site": ["tests/formats/site.yaml"],
    "known-findings": ["tests/formats/known-findings.yaml"],
    "log-format": ["tests/formats/log-format.yaml"],
}
# A key that shows an example's kind, and what a fragment needs around it.
EXAMPLES = {
    "steps": ("scenario", {}),
    "sweep": ("scenario", {}),
    "primitive": ("fault", {}),
    "shared_folder": ("site", {}),
    "begins": ("log-format", {}),
    "accepted": ("known-findings", {}),
    **dict.fromkeys(("extends", "promises", "local", "packs"), ("scheduler", {"extends": "slurm"})),
}


class AsEditorsDo(yaml.CSafeLoader):
    """In YAML 1.2, `on` and `no` are text."""


AsEditorsDo.add_constructor(
    "tag:yaml.org,2002:bool", lambda _, it: {"true": True, "false": False}.get(it.value, it.value)
)


@cache
def validator(kind):
    return Draft7Validator(SCHEMAS[kind]())


def complaints(kind, text, around=None):
    return [error.message for error in validator(kind).iter_errors((around or {}) | yaml.load(text, AsEditorsDo))]


@pytest.mark.parametrize("kind", SCHEMAS)
def test_it_is_a_schema_and_takes_every_file_of_ours(cli, kind):
    ran = cli("schema", kind)
    Draft7Validator.check_schema(json.loads(ran.out))
    for pattern in FILES[kind]:
        found = {path.name: complaints(kind, path.read_text()) for path in ROOT.glob(pattern)}
        assert found
        assert found == {name: [] for name in found}


def test_the_examples_in_the_manual_fit():
    blocks = [it for page in ROOT.glob("docs/*.md") for it in re.findall(r"(?s)```yaml\n(.*?)```", page.read_text())]
    kinds = set()
    for block in blocks:
        for key in EXAMPLES.keys() & (yaml.load(block, AsEditorsDo) or {}).keys() if "runs-on" not in block else ():
            kind, around = EXAMPLES[key]
            kinds.add(kind)
            assert complaints(kind, block, around) == [], block
    assert kinds == SCHEMAS.keys()


@pytest.mark.parametrize(
    ("kind", "text", "said"),
    [
        ("scenario", "step: [settle]", "'step' was unexpected|'step' does not match"),
        ("scenario", "tests: honest-ack", "'steps' is a required"),
        ("scenario", "steps: [sumbit: a]", "'sumbit' does not match"),
        ("scenario", "steps: [submit]", "'submit' is not one of"),
        ("scenario", "steps: [{submit: a, finish: a}]", "too many properties"),
        ("scenario", "steps: [submit: {as: a b}]", "'a b' does not match"),
        ("scenario", "steps: [submit: {as: a, rerun: maybe}]", "'maybe' is not one of"),
        ("scenario", "steps: [pause: 5]", "5 is not of type 'string'"),
        ("scenario", "steps: [pause: promise.start]", "does not match"),
        ("scenario", "steps: [wait: {job: a}]", "'is' is a required"),
        ("scenario", "steps: [together: [settle, [wait: {job: a, is: runing}]]]", "'runing' is not one of"),
        ("scenario", "steps: [repeat: {times: 0, steps: [settle]}]", "less than the minimum"),
        ("scenario", "steps: [cancel: {job: a, by: address}]", "'address' is not one of"),
        ("scenario", "{format: 2, steps: [settle]}", "greater than the maximum"),
        ("scenario", "{sweep: link-sweep, steps: [settle]}", "'steps'"),
        ("fault", "primitive: latncy", "'latncy' is not one of"),
        ("fault", "{primitive: lose, percent: 10%}", "does not match"),
        ("fault", "{primitive: bandwidth, rate: 1MB}", "does not match"),
        ("scheduler", "commands: {sumbit: x}", "'sumbit' is not one of"),
        ("scheduler", "commands: {cancel: {by: user}}", "'run' is a required"),
        ("scheduler", "output: {job: x}", "'submitted' is a required"),
        ("scheduler", "{extends: slurm, promises: {reply_tme: {value: 1s, basis: b}}}", "'reply_tme' is not one of"),
        ("scheduler", "{extends: slurm, promises: {reply_time: {value: 1s}}}", "'basis' is a required"),
        ("site", "ssh: me@login", "'shared_folder' is a required"),
        ("site", "shared_folder: ~/scratch", "does not match"),
        ("known-findings", "accepted: [{scenario: a, invariant: no-lost-jobs, reason: r}]", "is not one of"),
        ("known-findings", "accepted: [{scenario: a, invariant: no-lost-job}]", "'reason' is a required"),
    ],
)
def test_a_slip_is_rejected(kind, text, said):
    assert re.search(said, " ".join(complaints(kind, text)))


def test_a_folder_that_extends_another_may_change_a_part_or_take_one_away():
    assert complaints("scheduler", "{extends: slurm, output: {refused: x, arrays: }, commands: {drain: }}") == []


def test_the_comment_above_a_field_describes_it():
    submit = SCHEMAS["scenario"]()["definitions"]["Submit"]
    assert submit["description"].startswith("Submits")
    assert "scheduler's own syntax" in submit["then"]["properties"]["options"]["description"]
