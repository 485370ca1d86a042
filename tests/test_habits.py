"""Settings, shards, completion, and ending badly."""

import json
import os
import pty
import resource
import shlex
import signal
import subprocess
from itertools import chain

import psutil
import pytest
from junitparser import JUnitXml
from live_runs import GRIDQUAKE, is_alive, until

from gridquake.cli.grammar import parser_of_commands
from gridquake.runtimes import scratch
from gridquake.runtimes.docker.confinement import confined
from gridquake.runtimes.protocol import HarnessError

SOME = ["healthy", "drain-by-address", "huge-dependency-list", "retry-loop"]


def labels(results):
    return [(result["name"], result["case"]) for result in results]


def test_settings_apply_from_a_folder_below_and_options_win(cli, tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('\ufeff[tool.gridquake]\r\nout = "results"\r\nseed = 7\r\nhosts = 4\r\n')
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    (result,) = cli("run", "healthy", "--json", "--seed=0").results
    assert (result["seed"], result["choices"], (tmp_path / "results/junit.xml").exists()) == (0, {"hosts": "4"}, True)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ('schedular = "slurm"', ":4: unknown setting 'schedular'; did you mean 'scheduler'?"),
        ('jobs = "two"', ":4: jobs: Expected `int`"),
        ("jobs = ", "line 4"),
    ],
)
def test_a_mistake_in_the_settings_is_named(cli, tmp_path, line, complaint):
    (tmp_path / "pyproject.toml").write_text(f"[tool.other]\njobs = 1\n[tool.gridquake]\n{line}\n")
    ran = cli("run", "healthy")
    assert (ran.status, complaint in ran.err) == (2, True), ran.err


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ('[tool."gridquake"]\nhosts = 0', 2),
        ("[tool]\ngridquake = {hosts = 0}", 2),
        ("[tool.gridquak]\nhosts = 1", 2),
        ("[tools.gridquake]\nhosts = 1", 2),
        ("[gridquake]\nhosts = 1", 2),
        ('[project.scripts]\ngridquake = "other"', 0),
    ],
)
def test_settings_are_never_passed_over(cli, tmp_path, text, status):
    (tmp_path / "pyproject.toml").write_text(text)
    assert cli("run", "healthy").status == status


def test_shards_share_the_runs_evenly_and_leave_none_out(cli):
    shards = [cli("run", *SOME, "--json", f"--shard={number}/3").results for number in (1, 2, 3)]
    assert [sum(result["verdict"] == "passed" for result in shard) for shard in shards] == [2, 2, 2]
    assert sorted(map(str, labels(chain(*shards)))) == sorted(map(str, labels(cli("run", *SOME, "--json").results)))
    assert [cli("run", "healthy", f"--shard={shard}").status for shard in ("0/2", "3/2", "2/2", "half")] == [2] * 4


def test_a_shard_that_is_missing_is_an_error_in_the_merged_report(cli):
    for number in (1, 3):
        cli("run", *SOME, f"--shard={number}/3", f"--out=results/{number}")
    for number in (1, 2, 3):
        cli("run", *SOME, f"--shard={number}/3", "--hosts=4", f"--out=results/larger-{number}")
    assert [it["name"] for it in cli("report", "results", "--json").results if it["verdict"] == "error"] == [
        "shard 2/3"
    ]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_command_that_is_cut_short_leaves_no_green_report_until_it_is_resumed(cli, tmp_path, how):
    cli("run", "healthy")
    command = ["run", "huge-array", "--repeat=4", "--jobs=1"]
    with subprocess.Popen([*GRIDQUAKE, *command]) as run:
        until(lambda: any(path.stat().st_size for path in tmp_path.glob("*/huge-*/history.jsonl")))
        run.send_signal(how)
    assert JUnitXml.fromfile("gridquake-out/junit.xml").errors
    assert cli(*command, "--resume").status == 0
    assert {it["verdict"] for it in cli("report", "gridquake-out", "--json").results} == {"passed"}


def test_a_project_runs_the_built_in_suite_under_xdist_with_k_and_a_shard(pytester):
    pytester.makepyprojecttoml('[tool.gridquake]\nscheduler = "reference"\nbuiltin = true')
    options = ["-m", "chaos", "-k", "drain-by-address or huge-dependency", "--gridquake-shard=1/2"]
    pytester.runpytest_subprocess("-n", "2", *options).assert_outcomes(passed=2, skipped=1)
    suite = JUnitXml.fromfile(str(pytester.path / "gridquake-out/junit.xml"))
    assert (suite.tests, suite.skipped) == (3, 1)


def test_the_built_in_suite_needs_a_named_scheduler(pytester):
    pytester.runpytest("--gridquake-builtin").stderr.fnmatch_lines(["*name the scheduler under test*"])


def test_every_example_in_the_help_is_understood():
    parser = parser_of_commands()
    for name, command in parser._subparsers._group_actions[0].choices.items():
        for example in command.epilog.splitlines()[1:]:
            assert parser.parse_args(shlex.split(example.partition(">")[0], comments=True)[1:]).command == name


def test_bash_completes_the_names_of_scenarios(cli, tmp_path):
    (tmp_path / "script").write_text(cli("completion", "bash").out)
    ask = "COMP_LINE='gridquake run stale-' COMP_POINT=20 _python_argcomplete gridquake; echo $COMPREPLY"
    path = {"PATH": f"{os.path.dirname(GRIDQUAKE[0])}:{os.environ['PATH']}"}  # noqa: PTH120
    done = subprocess.run(["bash", "-c", f". ./script; {ask}"], env=os.environ | path, capture_output=True, text=True)
    assert done.stdout == "stale-claim\n"


def test_only_a_terminal_gets_colour(cli, tmp_path):
    ours, its = pty.openpty()
    subprocess.run([*GRIDQUAKE, "run", "healthy"], stdout=its, env={**os.environ, "TERM": "xterm", "NO_COLOR": ""})
    assert os.read(ours, 100).startswith(b"\x1b[32mpassed")
    assert "\x1b" not in cli("run", "healthy").out


def test_doctor_says_how_to_get_what_is_missing(tmp_path):
    argv = [*GRIDQUAKE, "doctor", "--scheduler=slurm", "--json"]
    done = subprocess.run(argv, cwd=tmp_path, env=os.environ | {"PATH": str(tmp_path)}, capture_output=True)
    docker, toxiproxy, _ = json.loads(done.stdout)["checks"]
    assert (done.returncode, docker["status"], toxiproxy["status"]) == (1, "failed", "missing")
    assert "https://" in docker["detail"]


def test_a_full_disk_is_an_error_and_the_history_so_far_opens(cli, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    done = subprocess.run([*GRIDQUAKE, "run", "lost-host", "--json"], capture_output=True, preexec_fn=limit)
    (result,) = json.loads(done.stdout)["results"]
    assert (done.returncode, result["verdict"], "no room left" in result["reason"]) == (3, "error", True)
    assert cli("check", *tmp_path.glob("*/*/history.jsonl"), "--json").results[0]["verdict"] == "inconclusive"


def test_workers_do_not_outlive_a_killed_harness(tmp_path):
    with subprocess.Popen([*GRIDQUAKE, "run", "healthy", "--repeat=2000", "--jobs=2"], cwd=tmp_path) as run:
        until(lambda: any(tmp_path.glob("*/*/result.json")))
        workers = psutil.Process(run.pid).children()
        run.kill()
    assert len(workers) >= 2
    until(lambda: not any(map(is_alive, workers)), 10)


def test_a_scratch_folder_that_others_can_write_in_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    scratch.home().chmod(0o777)
    with pytest.raises(HarnessError, match="not yours alone"):
        scratch.home()


def test_a_service_keeps_its_own_caps_but_cannot_do_without():
    own = confined(
        {"deploy": {"resources": {"limits": {"memory": "536870912"}}}, "pids_limit": -1, "memswap_limit": "-1"}
    )
    assert (own["mem_limit"], own["memswap_limit"], own["pids_limit"]) == ("536870912", "536870912", 2048)
