import pytest

from gridquake.scenario.catalogue import scenario_files

DEFECT = ["run", "suspend-local-job", "--defect=ack-without-suspend"]
HONEST_ACK = "- {scenario: suspend-*, invariant: honest-ack, subject: job by-*, reason: local jobs}\n"
SELECTORS = "- {scenario: suspend-local-job, invariant: selectors-agree, reason: expected upstream}\n"


@pytest.fixture
def accept(tmp_path):
    def write(*entries):
        (tmp_path / "known.yaml").write_text("accepted:\n" + "".join(entries))
        return "--known=known.yaml"

    return write


def test_accepted_findings_pass_and_stay_in_the_reports(cli, accept, tmp_path):
    ran = cli(*DEFECT, accept(HONEST_ACK, SELECTORS), "--json")
    (result,) = ran.results
    assert (ran.status, result["verdict"], result["accepted"], result["completed"]) == (0, "violated", True, True)
    assert "accepted: expected upstream" in (tmp_path / result["dir"] / "report.html").read_text()
    assert cli("check", result["dir"]).status == 1
    assert cli("check", result["dir"], "--known=known.yaml").status == 0


@pytest.mark.parametrize(
    "other", ["", HONEST_ACK.replace("by-*", "ordinary"), HONEST_ACK.replace("suspend-*", "healthy")]
)
def test_any_other_violation_still_fails(cli, accept, other):
    assert cli(*DEFECT, accept(SELECTORS, other)).status == 1


@pytest.mark.parametrize(("job", "unaccepted"), [("a", []), ("[a, b]", ["b"])])
def test_it_covers_a_broken_expectation_only_of_its_own_job(cli, accept, tmp_path, job, unaccepted):
    steps = "submit: {as: a, traits: local}, submit: b, wait: {job: a, is: running}, suspend: a, pause: 9s"
    (tmp_path / "s.yaml").write_text(f"steps: [{steps}, wait: {{witness: {job}, is: stopped, within: 1s}}, settle]")
    ran = cli("run", "s.yaml", DEFECT[-1], accept("- {scenario: s, invariant: honest-ack, reason: known}"), "--json")
    assert (ran.accused, ran.status, ran.results[0]["completed"]) == (
        {"honest-ack", "expectation"},
        job != "a",
        job == "a",
    )
    assert [job for it in ran.results[0]["violations"] if not it["accepted"] for job in it["jobs"]] == unaccepted


@pytest.mark.parametrize(
    "more", ["wait: {witness: a, is: stopped}", "submit: {as: b, count: 99, lasts: 2s}, wait: {job: b, is: succeeded}"]
)
def test_a_run_that_cannot_go_on_past_it_in_time_says_so(cli, accept, tmp_path, more):
    steps = "submit: {as: a, traits: local}, wait: {job: a, is: running}, suspend: a"
    (tmp_path / "s.yaml").write_text(f"steps: [{steps}, {more}, settle]")
    ran = cli("run", "s.yaml", DEFECT[-1], accept("- {scenario: s, invariant: honest-ack, reason: known}"))
    assert (ran.status, "the later steps were not run" in ran.out) == (0, True)


def test_a_finding_that_no_longer_occurs_is_flagged(cli, accept):
    ran = cli("run", "suspend-local-job", accept(HONEST_ACK))
    assert (ran.status, "known.yaml:2: the accepted finding honest-ack in suspend-*" in ran.out) == (0, True)
    assert "no longer" not in cli("run", "healthy", accept(HONEST_ACK)).out


def test_one_case_of_a_matrix_is_enough_for_it_to_occur(cli, accept):
    known = accept("- {scenario: drain-by-address, invariant: drain-by-address, reason: known}\n")
    ran = cli("run", "drain-by-address", "--defect=drain-ignores-address", known)
    assert (ran.status, "2 violated but accepted, 2 passed" in ran.out, "no longer" in ran.out) == (0, True, False)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("- {scenario: a, invariant: honest-ack}", "known.yaml:2: the key 'reason' is missing"),
        ("- {scenario: a, invariant: honest-ack, reason: ' '}", "say why"),
        ("- {scenario: a, invariant: honest-act, reason: b}", "did you mean 'honest-ack'"),
    ],
)
def test_a_bad_entry_is_status_2(cli, accept, entry, message):
    ran = cli("run", accept(entry))
    assert (ran.status, ran.out, message in ran.err) == (2, "", True)


def test_a_stock_finding_is_labelled_and_fails_until_accepted(cli, tmp_path):
    (tmp_path / "stock").mkdir()
    (tmp_path / "stock/scheduler.yaml").write_text(f"extends: reference\nstock_findings:\n{HONEST_ACK}{SELECTORS}")
    assert "will fail until" in cli("init", "mine", "--extends=stock").out
    ran = cli(*DEFECT, "--scheduler=mine")
    assert (ran.status, "known of the stock build: local jobs" in ran.out) == (1, True)
    offered = tmp_path / "mine/known-findings.yaml"
    offered.write_text(offered.read_text().replace("\n# ", "\n"))
    assert cli(*DEFECT, "--scheduler=mine").status == 0
    cli("init", "lenient", "--extends=stock", "--accept-stock")
    assert cli(*DEFECT, "--scheduler=lenient").status == 0


def test_in_pytest_an_accepted_finding_is_an_expected_failure(pytester):
    pytester.makefile(".yaml", known=f"accepted:\n{HONEST_ACK}{SELECTORS}")
    options = [
        str(scenario_files()["suspend-local-job"]),
        "--gridquake-scheduler=reference",
        "--gridquake-known=known.yaml",
    ]
    options += ["-c", "/dev/null", f"--rootdir={pytester.path}"]
    pytester.runpytest(*options, "--gridquake-defect=ack-without-suspend").assert_outcomes(xfailed=1)
    ran = pytester.runpytest(*options)
    ran.assert_outcomes(passed=1)
    ran.stdout.fnmatch_lines(["*selectors-agree in suspend-local-job no longer occurs"])
