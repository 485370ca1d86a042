"""pytest's exit status and gridquake's own reports agree, however a session is selected and ends."""

import shutil

import pytest
from junitparser import JUnitXml

from gridquake.scenario.catalogue import scenario_files

DEFECT = "--gridquake-defect=cancel-dropped"
CANCEL = "job = cluster.submit(); job.wait('running'); job.cancel(); cluster.settle()"
PASS = "cluster.submit('succeed').wait('succeeded')"


@pytest.fixture
def project(pytester):
    pytester.makepyprojecttoml('[tool.gridquake]\nscheduler = "reference"')
    return pytester


def write(project, **files):
    project.makepyfile(**{name: f"import pytest, unittest\n{text}" for name, text in files.items()})


def reported(project):
    suites = JUnitXml.fromfile(str(project.path / "gridquake-out/junit.xml"))
    return sorted(case.result[0].type if case.result else "passed" for suite in suites for case in suite)


def test_a_test_of_the_cluster_needs_no_mark_and_marks_add_up(project):
    body = f"def test_it(cluster): {PASS}"
    stacked = f"pytestmark = pytest.mark.chaos(tests='honest-ack')\n@pytest.mark.chaos(agents=3)\n{body}"
    write(project, test_bare=body, test_stacked=stacked)
    ran = project.runpytest("-m", "chaos")
    ran.assert_outcomes(passed=1, failed=1)
    ran.stdout.fnmatch_lines(["*honest-ack was not put to the test*"])


def test_tests_of_one_name_in_two_files_are_compared_apart(cli, project):
    write(project, test_a=f"def test_it(cluster): {CANCEL}", test_b=f"def test_it(cluster): {PASS}")
    project.runpytest(f"--gridquake-out={project.path}/old")
    project.runpytest(f"--gridquake-out={project.path}/new", "test_b.py")
    ran = cli("compare", project.path / "old", project.path / "new")
    assert (ran.status, "test_a.py::test_it in sim: the test was not run" in ran.out) == (3, True)


@pytest.mark.parametrize("name", ["test_it", "test_a.py::test_it"])
def test_an_accepted_finding_may_name_a_tests_file_or_not(project, name):
    write(project, test_a=f"def test_it(cluster): {CANCEL}")
    project.makefile(".yml", known=f"accepted: [{{scenario: '{name}', invariant: honest-ack, reason: known}}]")
    project.runpytest(DEFECT, "--gridquake-known=known.yml").assert_outcomes(xfailed=1)


def test_last_failed_runs_a_built_in_scenario_again(project):
    write(project, test_a="def test_mine(): assert False")
    project.runpytest("--gridquake-builtin", DEFECT, "-k", "mine or healthy").assert_outcomes(failed=2)
    project.runpytest("--gridquake-builtin", DEFECT, "--lf").assert_outcomes(failed=2)


def test_an_option_that_would_hide_the_projects_settings_is_refused(project, tmp_path):
    ran = project.runpytest("--gridquake-out", tmp_path)
    assert ran.ret == pytest.ExitCode.USAGE_ERROR
    ran.stderr.fnmatch_lines([f"*write --gridquake-out={tmp_path}"])


UNITTEST = """
class TestIt(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def take(self, cluster): self.cluster = cluster
    def test_it(self): cluster = self.cluster; {}
"""


@pytest.mark.parametrize(
    ("text", "status", "verdicts"),
    [
        (UNITTEST.format(f"{CANCEL}; self.skipTest('no')"), 1, ["violated"]),
        (UNITTEST.format(f"{PASS}; self.assertEqual(1, 2)"), 1, ["inconclusive"]),
        (f"@pytest.mark.xfail(raises=KeyError)\ndef test_it(cluster): {CANCEL}; raise KeyError", 1, ["violated"]),
        ("def test_it(cluster): pytest.skip()", 1, ["unsupported"]),
        ("@pytest.mark.skip\ndef test_it(cluster): pass", 1, ["unsupported"]),
        ("import no_such_module\ndef test_it(cluster): pass", 2, ["error"]),
        (f"def test_first(): assert False\ndef test_it(cluster): {PASS}", 1, ["error"]),
        ("@pytest.fixture\ndef mine(): raise KeyError\ndef test_it(mine, cluster): pass", 1, ["error"]),
        (
            f"@pytest.fixture\ndef mine(cluster): yield; cluster.settle()\ndef test_it(mine, cluster): {PASS}",
            1,
            ["error", "passed"],
        ),
    ],
    ids=["unittest-skip", "unittest-fail", "xfail", "skip", "skip-mark", "import", "exitfirst", "setup", "teardown"],
)
def test_the_reports_tell_how_it_ended(project, text, status, verdicts):
    write(project, test_a=text)
    ran = project.runpytest("-x", "--no-summary", DEFECT)
    assert (ran.ret, reported(project)) == (status, verdicts)


def test_a_narrower_selection_does_not_clear_a_suites_error(cli, project):
    write(project, test_a=f"def test_first(): assert False\ndef test_it(cluster): {PASS}")
    for options in (["-x"], ["--lf"], ["--cache-show"], ["--deselect=test_a.py::test_it"]):
        project.runpytest(*options)
    assert (cli("report", project.path / "gridquake-out").status, reported(project)) == (0, ["error"])


def test_a_workers_unrun_tests_count_too(project):
    write(project, test_a=f"import os\ndef test_first(): os._exit(1)\ndef test_it(cluster): {PASS}")
    project.runpytest_subprocess("-n1", "--max-worker-restart=0")
    assert reported(project) == ["error"]


def test_a_mistake_that_is_mended_leaves_no_error_behind(cli, project):
    (file := project.mkdir("scenarios") / "mine.yaml").write_text("step: []")
    project.runpytest("--tb=no")
    assert reported(project) == ["error"]
    shutil.copy(scenario_files()["healthy"], file)
    project.runpytest("-v")
    assert (cli("report", project.path / "gridquake-out").status, reported(project)) == (0, ["passed"])


def test_scenarios_are_found_in_inner_folders_and_need_names_of_their_own(cli, project):
    top = project.mkdir("scenarios")
    for folder in ("net", "disk", "build"):
        (top / folder).mkdir()
    (top / "build/scheduler.yaml").write_text("extends: reference")
    (top / "net/basic.yaml").write_text("{steps: [{submit: a}, {wait: {job: a, is: failed, within: 1s}}]}")
    project.runpytest().assert_outcomes(failed=1)
    assert cli("run", top).status == 1
    shutil.copy(top / "net/basic.yaml", top / "disk")
    project.runpytest().stdout.fnmatch_lines(["*two scenarios are called basic*"])
    assert "two scenarios are called basic" in cli("run", top).err
