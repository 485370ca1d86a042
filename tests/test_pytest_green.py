"""pytest is green only over what the user meant to test, and says what that was."""

import json

import pytest

PASS = "cluster.submit('succeed').wait('succeeded')"


@pytest.fixture
def project(pytester):
    pytester.makepyprojecttoml('[tool.gridquake]\nscheduler = "reference"')
    return pytester


def saved(project):
    paths = project.path.glob("gridquake-out/*/*.json")
    return [(result["verdict"], result["reason"]) for result in (json.loads(path.read_text()) for path in paths)]


@pytest.mark.parametrize(("options", "status"), [(["-m", "chaos"], 1), ([], 0)])
def test_a_session_in_which_nothing_gave_a_verdict_fails(project, options, status):
    project.makepyfile("def test_plain(): pass\ndef test_it(cluster): cluster.master.run('true')")
    ran = project.runpytest(*options)
    assert (ran.ret, "no chaos test gave a verdict: the sim runtime cannot" in ran.stdout.str()) == (status, True)


@pytest.mark.parametrize(("path", "is_whole"), [("tests", True), (".", True), ("tests/unit", False)])
def test_the_folder_of_all_tests_brings_the_built_in_scenarios(project, path, is_whole):
    project.makepyprojecttoml('[tool.gridquake]\nscheduler = "reference"\nbuiltin = true')
    project.makepyfile(**{"tests/unit/test_a": "def test_mine(): pass"})
    ran = project.runpytest(path, "-k", "mine or healthy")
    ran.assert_outcomes(passed=1 + is_whole)
    assert ("only the named tests were run" in ran.stdout.str()) != is_whole


SUBTESTS = {
    "fixture": f"""
def test_it(cluster, subtests):
    for number in (1, 2):
        with subtests.test(number=number):
            {PASS}
            assert number >= LEAST
""",
    "unittest": f"""
class TestIt(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def take(self, cluster): self.cluster = cluster
    def test_it(self):
        for number in (1, 2):
            with self.subTest(number=number):
                self.{PASS}
                assert number >= LEAST
""",
}


@pytest.mark.parametrize("kind", SUBTESTS)
@pytest.mark.parametrize(("least", "result"), [(1, ("passed", "")), (2, ("inconclusive", "a subtest failed"))])
def test_a_run_with_a_failed_subtest_does_not_pass(project, kind, least, result):
    project.makepyfile(f"import pytest, unittest\nLEAST = {least}\n{SUBTESTS[kind]}")
    assert (project.runpytest().ret, saved(project)) == (least - 1, [result])


ELSEWHERE = {
    "thread": f"cluster.pause('1s'); ThreadPoolExecutor().submit(lambda: {PASS}).result()",
    "first-step": f"ThreadPoolExecutor().submit(lambda: {PASS}).result()",
    "unheeded": f"{PASS}; job = cluster.submit(); ThreadPoolExecutor().submit(job.finish).exception()",
    "late": "job = cluster.submit()\n    try: job.wait('succeeded', within='9s')"
    "\n    finally: ThreadPoolExecutor().submit(job.finish).exception()",
    "async": f"{PASS}\n    async def step(): {PASS}\n    asyncio.run(step())",
}
THREADED = "import asyncio\nfrom concurrent.futures import ThreadPoolExecutor\ndef test_it(cluster):\n    "


@pytest.mark.parametrize("kind", ELSEWHERE)
def test_sim_refuses_calls_from_threads_and_async_code_and_accuses_nobody(project, kind):
    project.makepyfile(THREADED + ELSEWHERE[kind])
    project.runpytest().assert_outcomes(skipped=1)
    ((verdict, reason),) = saved(project)
    assert (verdict, "`cluster` cannot be called from" in reason) == ("unsupported", True)


@pytest.mark.needs_quiet
def test_a_real_cluster_takes_calls_from_both_and_its_versions_are_printed(project):
    threads = f"[*ThreadPoolExecutor().map(lambda _: {PASS}, range(3))]"
    project.makepyfile(f"{THREADED}{threads}\n    {ELSEWHERE['async']}")
    ran = project.runpytest_subprocess("--gridquake-runtime=local", "--gridquake-hosts=1")
    assert (ran.ret, saved(project)) == (0, [("passed", "")])
    ran.stdout.fnmatch_lines(["gridquake: tested reference: gridquake [0-9]*"])
