import shlex
import shutil
import subprocess
import sys

import pytest

from gridquake.scenario.catalogue import scenario_files

REFERENCE = "--gridquake-scheduler=reference"
SUSPEND = """
import pytest

@pytest.mark.chaos(tests="honest-ack")
def test_suspend(cluster):
    job = cluster.submit(traits="local")
    job.wait("running")
    job.suspend()
"""


@pytest.fixture
def project(pytester):
    folder = pytester.mkdir("scenarios")
    for name in ("stale-claim", "huge-dependency-list"):
        shutil.copy(scenario_files()[name], folder)
    pytester.makepyfile(test_mine=SUSPEND, test_other="def test_other(): pass")
    return pytester


def test_files_and_functions_are_chaos_tests_and_unsupported_skips(project):
    project.runpytest_subprocess("-m", "chaos", REFERENCE).assert_outcomes(passed=2, skipped=1, deselected=1)


def test_the_scheduler_must_be_named(project):
    for arguments in (["test_mine.py"], ["scenarios"]):
        ran = project.runpytest_subprocess(*arguments)
        assert ran.ret != 0
        ran.stdout.fnmatch_lines(["*name the scheduler under test*"])
    project.makeini("[pytest]\ngridquake_scheduler = reference")
    project.runpytest_subprocess().assert_outcomes(passed=3, skipped=1)


@pytest.mark.parametrize("defect", ["ack-without-suspend", "keep-idle-claim"])
def test_a_violation_is_a_test_failure_that_can_be_replayed(project, defect):
    ran = project.runpytest_subprocess("-m", "chaos", REFERENCE, f"--gridquake-defect={defect}")
    ran.assert_outcomes(failed=1, passed=1, skipped=1, deselected=1, errors=0)
    replay = next(line for line in ran.outlines if "replay: " in line).partition("replay: ")[2]
    again = project.run(sys.executable, "-m", *shlex.split(replay))
    assert again.ret == 1
    again.stdout.fnmatch_lines(["violated *"])


@pytest.mark.parametrize(
    ("body", "outcome", "message"),
    [
        ("pass", "failed", "*no invariant was put to the test*"),
        ("cluster.submit(); assert 1 == 2", "failed", "*assert 1 == 2*"),
        ("cluster.submit().wait('runing')", "failed", "*did you mean 'running'*"),
        ("cluster.submit().wait('held')", "failed", "inconclusive *"),
        ("cluster.submit(); cluster.master.run('true')", "skipped", "*cannot run commands on hosts*"),
    ],
)
def test_other_endings(pytester, body, outcome, message):
    pytester.makepyfile(f"def test_it(cluster):\n    {body}")
    ran = pytester.runpytest_subprocess(REFERENCE, "-ra")
    ran.assert_outcomes(**{outcome: 1})
    ran.stdout.fnmatch_lines([message])


def test_a_mistake_in_a_file_stops_collection(project):
    (project.path / "scenarios" / "bad.yaml").write_text("step:\n- submit: a\n")
    ran = project.runpytest_subprocess(REFERENCE)
    ran.assert_outcomes(errors=1)
    ran.stdout.fnmatch_lines(["*bad.yaml:1: unknown key 'step'; did you mean 'steps'?"])


@pytest.mark.parametrize(("ci", "outcomes"), [("", {"skipped": 3}), ("true", {"failed": 2, "errors": 1})])
def test_without_an_engine_container_tests_skip_except_in_ci(project, monkeypatch, ci, outcomes):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{project.path}/absent.sock")
    monkeypatch.setenv("CI", ci)
    ran = project.runpytest_subprocess("-m", "chaos", "-ra", REFERENCE, "--gridquake-runtime=docker")
    ran.assert_outcomes(**outcomes, deselected=1)
    assert ran.ret == pytest.ExitCode.TESTS_FAILED
    ran.stdout.fnmatch_lines(["*no Docker engine answers*"])


def test_an_unrelated_project_does_not_load_the_harness(pytester):
    (pytester.mkdir("scenarios") / "theirs.yaml").write_text("steps:\n- with: {field: a, submit: true}\n")
    pytester.makepyfile("import sys\ndef test_it(): assert 'gridquake.runner' not in sys.modules")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_sim_loads_neither_docker_nor_grpc(tmp_path):
    program = (
        "import sys; from gridquake.cli.main import main; main(['run']); print({'docker', 'grpc'} & {*sys.modules})"
    )
    ran = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.endswith("set()\n")


def test_a_scenario_with_a_slip_is_not_passed_over_and_a_runs_folder_is(pytester):
    (pytester.mkdir("misc") / "slip.yaml").write_text("steps:\n- submti: a\n- wait: {job: a, is: running}\n")
    (run := pytester.mkdir("run")).joinpath("history.jsonl").touch()
    (run / "found.yaml").write_text("steps:\n- submit: a\n")
    ran = pytester.runpytest("--gridquake-scheduler=reference", "--continue-on-collection-errors")
    ran.assert_outcomes(errors=1)


def test_a_jobs_state_is_that_of_now_and_a_mistake_shows_only_the_tests_own_line(pytester):
    body = "job = cluster.submit(lasts='1s'); assert job.state; job.wait('DONE')"
    pytester.makepyfile(f"def test_it(cluster): {body}")
    printed = pytester.runpytest("--gridquake-scheduler=reference", "--tb=short").stdout.str()
    assert ("unknown state 'DONE'" in printed, "gridquake/scenario/" in printed) == (True, False)


HIDING = """
import pytest

def restart(cluster):
    cluster.submit().wait("running")
    cluster.master.crash_and_restart()
    cluster.settle()

def test_gives_up(cluster):
    restart(cluster)
    pytest.xfail()

@pytest.fixture
def skipping(cluster):
    restart(cluster)
    pytest.skip()

def test_is_never_called(skipping): pass
"""


def test_neither_xfail_nor_a_fixtures_skip_hides_a_violation(pytester):
    pytester.makepyfile(HIDING)
    ran = pytester.runpytest("--gridquake-scheduler=reference", "--gridquake-defect=restart-kills-jobs")
    ran.assert_outcomes(failed=1, skipped=1, errors=1)


@pytest.mark.parametrize(
    "test",
    [
        "@pytest.mark.chaos(tests='no-such')\ndef test_it(cluster): pass",
        "def test_it(cluster): cluster.submit(); raise KeyboardInterrupt",
        "@pytest.fixture\ndef mine(cluster): cluster.submit(); raise KeyboardInterrupt\ndef test_it(mine): pass",
    ],
)
def test_a_session_that_failed_with_no_verdict_leaves_no_green_report(pytester, test):
    pytester.makepyfile(f"import pytest\n{test}")
    pytester.runpytest("--gridquake-scheduler=reference", no_reraise_ctrlc=True)
    assert "<error" in (pytester.path / "gridquake-out/junit.xml").read_text()


def test_a_scenario_that_a_time_out_cuts_short_is_ended_and_saved(pytester):
    pytester.makeconftest(
        "import pytest, signal\n"
        "def pytest_runtest_call():\n"
        "    signal.signal(signal.SIGALRM, lambda *_: pytest.fail('timed out')); signal.setitimer(0, 1.5)"
    )
    pytester.makefile(".yaml", long="steps:\n- submit: a\n- pause: 5m")
    ran = pytester.runpytest_subprocess(
        "--gridquake-scheduler=reference", "--gridquake-runtime=local", "--gridquake-hosts=1"
    )
    ran.assert_outcomes(failed=1)
    assert "interrupted" in next(pytester.path.glob("gridquake-out/*/result.json")).read_text()
