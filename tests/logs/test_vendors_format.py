"""A vendor describes a log in a YAML file, and `check --format` reads the log by it."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "formats" / "log-format.yaml"
START = "INFO: version 2.1 starting"


def log(*messages):
    at = datetime(2026, 2, 3, 10)
    return [f"{at + timedelta(seconds=5 * n)} head acmed[7] {message}" for n, message in enumerate(messages)]


def attempts(count, end):
    return ["INFO: job a-1 started on n1", f"INFO: job a-1 {end}"] * count


@pytest.mark.parametrize(
    ("messages", "status", "accused"),
    [
        (attempts(7, "exited with status 3"), 1, {"no-retry-loop"}),
        (attempts(5, "exited with status 3"), 0, set()),
        (attempts(7, "exited with status 0"), 0, set()),
        (attempts(7, "was preempted") + attempts(1, "exited with status 0"), 0, set()),
        ([START, "INFO: got SIGTERM", "INFO: exiting", START], 0, set()),
        ([START, "INFO: exiting"], 1, {"no-daemon-crash"}),
        ([START, "FATAL: assertion failed: n > 0"], 1, {"no-daemon-crash"}),
        ([START, START], 3, set()),
        ([START, "ERROR: client 10.0.0.1 hung up"], 0, set()),
        ([START, "ERROR: something new"], 3, set()),
        ([START, "INFO: a job is named ERROR: 1"], 0, set()),
    ],
)
def test_verdicts(check, messages, status, accused):
    ran = check(log(*messages), "--format", EXAMPLE)
    assert (ran.status, ran.accused) == (status, accused)


def test_an_incident_has_the_vendors_words(check):
    (result,) = check(log(START, "WARN: lost n[1-2]: timeout"), "--format", EXAMPLE).results
    (incident,) = result["incidents"]
    assert (result["scheduler"], incident["kind"], list(incident["hosts"])) == ("acme", "node-down", ["n1", "n2"])
    assert "acmectl" in str(incident)


def test_a_crash_is_of_the_daemon_and_the_host_that_wrote_the_line(check):
    ran = check(["2026-02-03 10:00:00 n4 acme-agent[9] FATAL: assertion failed: x"], "--format", EXAMPLE)
    assert ran.results[0]["violations"][0]["subject"] == "the acme-agent daemon on n4"


def test_a_log_with_no_levels_and_no_starts(check, tmp_path):
    (tmp_path / "my.yaml").write_text("name: my\nbegins: '[{time}]'\nevents: {attempt_failed: 'task {job} failed'}")
    failures = [f"[{1770000000 + 5 * n}] task 4 failed" for n in range(7)]
    assert check(failures, "--format", "my.yaml").accused == {"no-retry-loop"}
    assert check(failures[:2], "--format", "my.yaml").status == 0
    assert check([*failures[:2], "[1770000020] an error came"], "--format", "my.yaml").status == 3


def test_another_log_does_not_pass(check):
    assert check(["Feb  3 10:00:00 some other text"], "--format", EXAMPLE).status in (2, 3)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "message"),
    [
        ("format: 1", "format: 2", 1, "needs a newer gridquake"),
        ("{time} ", "", 3, "needs {time}"),
        ("{host}", "{hosts}", 3, "the placeholders are time, host"),
        ("{level}:", "*", 3, "cannot end with"),
        ("[ERROR, ", "[3, ", 4, "use letters"),
        ("job {job} started", "job * started", 7, "needs {job}"),
        ("attempt_failed", "attempt_faild", 9, "did you mean 'attempt_failed'"),
        ("client * hung up", "*", 15, "at least one whole word"),
        ("node-down", "node-dwn", 17, "did you mean 'node-down'"),
        ("lost {hosts}", "lost {node}", 19, "has {node}"),
    ],
)
def test_a_mistake_is_named_with_its_place(check, tmp_path, right, wrong, line, message):
    (tmp_path / "my.yaml").write_text(EXAMPLE.read_text().replace(right, wrong, 1))
    ran = check(log(START), "--format", "my.yaml")
    assert ran.status == 2
    assert f"my.yaml:{line}: " in ran.err
    assert message in ran.err
