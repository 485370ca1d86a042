"""Each kind of file with each kind of mistake: exit status 2, the file, the line and the cause, and nothing started."""

import re
import shutil
from pathlib import Path

import pytest
from damage import damaged
from hypothesis import given, settings

from gridquake.history.errors import InputError
from gridquake.planning.plan import check_scenario
from gridquake.planning.setup import choose
from gridquake.scenario.findings import load_known
from gridquake.scenario.model import load_scenarios
from gridquake.scenario.site import load_site
from gridquake.schedulers.folder import load_folder
from gridquake.suites.selection import select_file

SAMPLES = Path(__file__).parent.parent / "formats"
SCENARIO, SWEEP, FAULT, SITE, KNOWN = "scenario.yaml", "sweep.yaml", "fault.yaml", "site.yaml", "known-findings.yaml"
SCHEDULER, COMPOSE = "scheduler/scheduler.yaml", "scheduler/compose.yaml"
# None of these could start a cluster, were the mistake missed.
COMMANDS = {
    **dict.fromkeys((SCENARIO, FAULT), "run scenario.yaml"),
    SWEEP: "run sweep.yaml --scheduler=./scheduler --runtime=sim",
    **dict.fromkeys((SCHEDULER, COMPOSE), "run healthy --scheduler=./scheduler --runtime=sim"),
    SITE: "run healthy --scheduler=./scheduler --runtime=attach --site=site.yaml --dry-run",
    KNOWN: "run healthy --known=known-findings.yaml",
}


@pytest.fixture
def refusal(cli):
    """Takes a file and what it is to hold, and gives the line and the message of its refusal."""
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)

    def refuse(name, text):
        Path(name).write_bytes(text.encode(errors="surrogateescape"))
        ran = cli(*COMMANDS[name].split())
        said = re.fullmatch(rf"gridquake: \S*?{name}(?::(\d+))?: (.{{1,999}})\n", ran.err)
        assert (ran.status, bool(said), Path("gridquake-out").exists()) == (2, True, False), ran.err
        return int(said[1] or 0), said[2]

    return refuse


# One reader serves them all, so these are those that are reached in different ways.
@pytest.mark.parametrize("name", [FAULT, COMPOSE, SITE])
def test_what_can_be_wrong_with_any_file(refusal, name):
    bomb = "".join(f"x-{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 9))
    for text, line, cause in [
        ("", 1, "the file is empty"),
        ("# To do\n---\n", 1, "the file is empty"),
        ("just words", 1, "expected `key: value` pairs"),
        ("a: 1\nb: 2\na: 3", 3, "'a' is given twice"),
        ("a:\n\tb: 1", 2, "spaces, not tabs"),
        ("```yaml\na: 1\n```", 1, "take out the ``` lines"),
        ("a: 1\nb:\xa02\nc: 3", 3, "no-break space"),
        ("a: 1\nb: echo a: b", 2, "put the value in quotes"),
        ("a: 1\nb: ! id alice", 2, "put the value in quotes"),
        ("a: 1\nb: *.deb", 2, "put the value in quotes"),
        ('a: 1\nb: "\\d+"', 2, "use single quotes"),
        ('a: 1\nb: "\\0"', 2, "NUL"),
        ("a: 1\nb: caf\udce9", 2, "save it as UTF-8"),
        ("a: é\nb: \x1b[0m", 2, "control characters"),
        ("a: 1\n---\nb: 2", 3, "a second document"),
        ("a: &a [*a]", 1, "unknown alias"),
        ("a: " + "[" * 500_000, 1, "limit of 20 deep"),
        ("a: &a " + "[" * 15 + "]" * 15 + "\nb: [[[[[[[[*a]]]]]]]]", 2, "limit of 20 deep"),
        (f"x-0: &a0 {'x' * 10_000}\n{bomb}", 5, "limit of 250,000 values"),
        ("#" * (2**20 + 1), 0, "limit of 1 MiB"),
    ]:
        found, message = refusal(name, text)
        assert (found, cause in message) == (line, True), message


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (SCENARIO, "agents: 3", "agents: 99999", "from 1 to 5000"),
        (SCENARIO, "agents: 3", "agents:", "remove the key"),
        (SCENARIO, "address]}", "address], user: [a, b]}", "nothing uses $user"),
        (SCENARIO, "address]}", "name]}", "[name] is given twice"),
        (SCENARIO, "tests: [no-lost-job]", "tests:\n- honest-ack\n- no-lost-jbo", "did you mean 'no-lost-job'"),
        (SCENARIO, "{retry_cap: 2}", "\n  retry_cap: 2\n  lease: 1", "unknown field `lease`"),
        (SCENARIO, "{retry_cap: 2}", "{retry_cap: 2, RETRY_CAP: 3}", "given twice"),
        (SCENARIO, "{retry_cap: 2}", '{retry_cap: "1\\nslots=9"}', "one line"),
        (SCENARIO, "[rank=1]", '["rank=1\\nlocal=true"]', "one line"),
        (SCENARIO, "- finish: first", "- finish: []", "'job' is empty"),
        (SCENARIO, "user: bob", "user: -bob", "not a valid name"),
        (SCENARIO, "size.slots", "100001", "from 1 to 100000"),
        (SCENARIO, "times: 2", "times: 10001", "from 1 to 10000"),
        (SCENARIO, "pause: 100ms", "pause: 241h", "limit of 240h"),
        (SCENARIO, "- hold: later-1", "- hold:later-1", "a space after the colon"),
        (SCENARIO, "name: fault.yaml", f"name: {'f' * 300}.yaml", "there is no file"),
        (SWEEP, "restart-sweep", "restart", "did you mean 'restart-sweep'"),
        (SWEEP, "whole: true", "whole: all", "true or false"),
        (FAULT, "200ms", "200", "has no unit"),
        (FAULT, "jitter:", "jiter:", "did you mean 'jitter'"),
        (FAULT, "latency", "LATENCY", "did you mean 'latency'"),
        (SCHEDULER, "TOY_\n", "toy-", "not a valid start"),
        (SCHEDULER, "image: toy:2", "image: --privileged", "not a valid name for an image"),
        (SCHEDULER, "extends:", f"extends: {'x' * 300}", "xxx"),
        (SCHEDULER, "packages: []", "packages: build/**.deb", "*"),
        (SCHEDULER, "[alice, bob]", "[alice, -a]", "not a valid name"),
        (SCHEDULER, "[master, agent]", "[master, agnet]", "did you mean 'agent'"),
        (SCHEDULER, "{slots: 2}", "{slots: 0}", "from 1 to 100000"),
        (SCHEDULER, "exit_status: 99", "exit_status: 256", "from 0 to 255"),
        (SCHEDULER, "{wrapper: /none}", "{job wrapper: /none}", "not a valid name for a setting"),
        (SCHEDULER, "cannot connect", "a{99999999999999999999}", "not a regular expression"),
        (SCHEDULER, "process: toy master$", "process: ''", "would match any text"),
        (SCHEDULER, "  idle_claim_time", "  idle_claim", "did you mean 'idle_claim_time'"),
        (SCHEDULER, "setting: beat", "setting: beat/p;e id", "not a valid name for a setting"),
        (SCHEDULER, "plus: 1s", "plus: 1", "has no unit"),
        (SCHEDULER, "otherwise: 9s", "otherwise: 9", "has no unit"),
        (SCHEDULER, "value: none", "value: none, otherwise: 1s", "goes with a `setting`"),
        (SCHEDULER, "status: toy status", "status: [ -e /run/toy ]", "put the value in quotes"),
        (SCHEDULER, "role: master", "role: submit", "unknown role 'submit'"),
        (COMPOSE, "[node-a]", "[node-b]", "did you mean 'node-a'"),
        (COMPOSE, "[node-a]", "[node-a], sumbit: head", "did you mean 'submit'"),
        (COMPOSE, "[node-a]", "[]", "no service has the role `agent`"),
        (COMPOSE, "from: agent", "from: submit", "unknown role 'submit'"),
        (COMPOSE, "7000", "70000", "from 1 to 65535"),
        (COMPOSE, "{<<: *host, command: [toy, master]}", "", "needs an `image` or a `build`"),
        (COMPOSE, "node-a.example.org", "head", "an earlier service has the hostname head"),
        (COMPOSE, "node-a.example.org", "'${NODE}'", "not a valid name for a host"),
        (SITE, "me@login.example.org", "-p 22 me@login.example.org", "under `ssh_options`"),
        (SITE, "me@login.example.org", "", "give the login host"),
        (SITE, "master: head", "master: 'h1,h2'", "is not one host"),
        (SITE, "/scratch/me", "$SCRATCH", "absolute path"),
        (SITE, "20m", "20", "has no unit"),
        (SITE, "max_jobs: 30", "max_jobs: 0", "from 1 to"),
        (SITE, "faults: [node-a]", "faults: [node-c]", "name it under `hosts` first"),
        (SITE, "master: head", "master: node-b", "node-b is named twice"),
        (SITE, "{toy:", "{tyo:", "did you mean 'toy'"),
        (KNOWN, "invariant: drain-by-address", "invariant: drain", "unknown invariant"),
        (KNOWN, "subject:", "subjects:", "did you mean 'subject'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_found_on_its_own_line(refusal, name, old, new, cause):
    new += "\n" * old.endswith("\n")
    before, found, after = Path(name).read_text().partition(old)
    line, message = refusal(name, before + new + after)
    assert (found, line, cause in message) == (old, (before + new).rstrip("\n").count("\n") + 1, True), message


def repeated(times, steps):
    return f"[repeat: {{times: {times}, steps: {steps}}}]"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"matrix: {{a: {[*range(40)]}, b: {[*range(40)]}}}\nsteps: [pause: $a$bs]", "1,000 cases"),
        (f"matrix: {[{'a': n} for n in range(1001)]}\nsteps: [pause: $a s]", "1,000 cases"),
        ("matrix: [{a: 1, b: 2}, {a: 2}]\nsteps: [run: {host: master, command: $a $b}]", "gives no 'b'"),
        ("steps: " + repeated(10_000, repeated(10_000, "[settle]")), "10,000 steps"),
        (
            "steps: " + repeated(200, f"[when: {{acknowledged: hold, steps: {repeated(200, '[settle]')}}}]"),
            "10,000 steps",
        ),
        (f"matrix: {{a: {'x' * 500_000}}}\ndescription: {'$a ' * 100_000}\nsteps: [settle]", "250,000 values"),
        ("steps: " + repeated(10_000, f"[run: {{host: master, command: {'x' * 500_000}}}]"), "250,000 values"),
        ("steps: " + repeated(11, "[submit: {as: a$n, count: 100000}]"), "1,000,000 jobs"),
    ],
    ids=lambda value: value[:30],
)
def test_limits_do_not_multiply(refusal, text, cause):
    assert cause in refusal(SCENARIO, text)[1]


def test_the_references_settings_are_known_before_it_starts(refusal):
    text = "extends: reference\npromises:\n  host_timeout: {setting: heartbeat, basis: one beat}"
    assert refusal(SCHEDULER, text) == (3, "unknown setting 'heartbeat'; did you mean 'heartbeat_s'?")


@pytest.mark.parametrize(
    ("text", "cause"), [("promises:\n  # later", "has no entries"), ("commands: {cancel: 'true'}", "takes no commands")]
)
def test_a_change_that_would_lose_a_section_or_do_nothing_is_refused(refusal, text, cause):
    assert cause in refusal(SCHEDULER, f"extends: reference\n{text}")[1]


def test_a_folders_own_hosts_and_image_are_never_passed_over(cli):
    Path("scheduler.yaml").write_text("extends: reference\nimage: mine:1")
    assert "an image of its own" in cli("run", "healthy", "--scheduler=.", "--runtime=sim").out
    assert choose(".", None).runtime == "docker"
    Path("compose.yml").touch()
    assert "compose.yml: the hosts must be in a file called compose.yaml" in cli("run", "--scheduler=.").err


def test_taking_away_what_is_not_there_is_a_slip(refusal):
    assert refusal(SCHEDULER, "extends: slurm\ncommands:\n  dran:") == (
        3,
        "there is nothing to take away: unknown entry 'dran'; did you mean 'drain'?",
    )


def test_a_trait_that_is_no_slip_is_unsupported(cli):
    Path("mine.yaml").write_text("steps: [submit: {as: a, traits: gpu}]")
    assert cli("run", "mine.yaml", "--json").results[0]["reason"] == "reference does not map the trait gpu"


def test_a_fault_beside_its_scenario_is_not_taken_for_one(cli):
    Path("cut.yaml").write_text("primitive: drop")
    Path("mine.yaml").write_text("steps: [submit: a, fault: {name: cut.yaml, on: agent-2, for: 1s}]")
    assert [result["name"] for result in cli("run", ".", "--json").results] == ["mine"]
    assert "cut.yaml: holds faults, and no scenario" in cli("run", "cut.yaml").err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        # Whether that is too long or unknown depends on the version of Python.
        (f"run {'x' * 300}", "x" * 100),
        (f"run --scheduler={'x' * 300}", "x" * 100),
        ("check log --since=0001-01-01", "is not a time"),
        ("check log --config=slip.yaml", "slip.yaml:2: give either `value` or `setting`"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_in_an_option_or_a_config(cli, command, cause):
    Path("slip.yaml").write_text("promises:\n  retry_cap: {vaule: 3}")
    ran = cli(*command.split())
    assert (ran.status, cause in ran.err) == (2, True), ran.err


def test_a_file_with_no_end_is_not_read_to_its_end(cli):
    assert "limit of 1 MiB" in cli("run", "/dev/zero").err


def test_a_mapping_of_its_own_keys_beats_those_that_are_merged_in(tmp_path):
    text = "steps:\n- submit: &a {as: a, user: bob}\n- submit: {as: b, <<: [*a, {user: carol, rerun: no}]}"
    (tmp_path / "s.yaml").write_text(text)
    second = load_scenarios(tmp_path / "s.yaml")[0].steps[1]
    assert (second.as_, second.user, second.rerun) == ("b", "bob", False)


SETUP = choose("reference", "sim")
READERS = {
    **dict.fromkeys(
        (SCENARIO, FAULT), lambda at: [check_scenario(SETUP, w.scenario) for w in select_file(at / SCENARIO, SETUP)]
    ),
    **dict.fromkeys((SCHEDULER, COMPOSE), lambda at: load_folder(str(at / "scheduler"))),
    SITE: lambda at: load_site(at / SITE),
    KNOWN: lambda at: load_known(at / KNOWN),
}


@pytest.mark.parametrize("name", READERS)
def test_any_damage_is_either_harmless_or_a_clear_error(tmp_path, name):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)

    @settings(derandomize=True, max_examples=40, deadline=None, database=None)
    @given(damaged((tmp_path / name).read_text()))
    def read(text):
        (tmp_path / name).write_text(text)
        try:
            READERS[name](tmp_path)
        except InputError as error:
            assert re.match(rf"{tmp_path}/\S+\.yaml:\d+: ", str(error))

    read()
