"""The output of `sacct` as people save it, and the job completion log."""

import random

import pytest

HEADING = ["JobID", "JobName", "State", "ExitCode", "Start", "End", "NodeList"]
COMMAND = "sacct --allusers --duplicates --parsable2"


def row(job, minute, state="REQUEUED", code="2:0", name="fit", nodes="c4"):
    return [job, name, state, code, f"2026-05-11T09:{minute:02}:10", f"2026-05-11T09:{minute:02}:14", nodes]


def tries(job="31", count=8, **cells):
    return [row(job, minute, **cells) for minute in range(count)]


GOOD = row("30", 0, "COMPLETED", "0:0")


def parsable(rows, heading=HEADING, separator="|"):
    return [separator.join(cells) for cells in [heading, *rows] if cells]


def aligned(rows, heading=HEADING):
    widths = [19 if name in ("Start", "End") else 12 for name in heading]
    return [
        " ".join(f"{it[: n - 1]}+" if len(it) > n else it.rjust(n) for it, n in zip(cells, widths, strict=True))
        for cells in [heading, ["-" * width for width in widths], *rows]
    ]


def incidents(ran):
    return [(it["kind"], it["what"]) for it in ran.results[0]["incidents"]]


@pytest.mark.parametrize(("count", "looping"), [(8, {"job 31", "job 32"}), (6, set())])
def test_rows_may_be_shuffled_and_repeated(check, count, looping):
    rows = [GOOD, *tries("31", count), *tries("32", count)] * 2
    random.Random(3).shuffle(rows)
    ran = check(parsable(rows))
    assert ({it["subject"] for it in ran.results[0]["violations"]}, ran.status) == (looping, bool(looping))


def test_a_jobs_rows_may_be_far_apart_and_in_overlapping_files(cli, tmp_path):
    others = [row(str(job), 1, "COMPLETED", "0:0") for job in range(100, 2200)]
    (tmp_path / "jobs.txt.1").write_text("\n".join(parsable([*tries()[3:], *others])))
    (tmp_path / "jobs.txt").write_text("\n".join(parsable([*others, *tries()[:5]])))
    assert cli("check", ".", "--json").accused == {"no-retry-loop"}


def test_an_attempt_that_still_runs_is_a_retry(check):
    running = [*row("31", 6, "RUNNING", "0:0")[:5], "Unknown", "c4"]
    assert check(parsable([*tries(count=6), running])).accused == {"no-retry-loop"}


@pytest.mark.parametrize(
    "lines",
    [
        parsable([GOOD, *tries(name="gunzip -c x | head|FAILED")]),
        parsable([[*it, "a|b"] for it in tries(name="x|y|z")], [*HEADING, "Constraints"]),
        parsable([[*it, ""] for it in tries(name="x|y")], [*HEADING, ""]),
        parsable(tries(name="a,b", nodes="c[4,7]"), separator=","),
        parsable(tries(code="02:00:00"), separator="\t"),
        [line.replace("T09", " 09") for line in parsable(tries(), separator=";")],
        [" ".join(line.split()) for line in aligned(tries(name="my fit"))],
        aligned([["77", *it] for it in tries("20260511_1234")], ["JobIDRaw", *HEADING]),
    ],
)
def test_a_loop_is_found_in_any_shape(check, lines):
    assert [kind for kind, _ in incidents(check(lines))] == ["loop"]


def test_a_spreadsheets_exit_code_is_no_failure(check):
    assert check(parsable([GOOD, *tries(code="0:15:00")])).status == 0


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (aligned([GOOD, *tries("20260511_1234")]), "the job ids are cut off"),
        (parsable([GOOD], None), "the heading is missing"),
        (parsable([["lab", "ann", *GOOD]], None), "the heading is missing"),
        (aligned([GOOD])[2:], "the heading is missing"),
        (parsable([GOOD, [*GOOD[:4], "5/11/2026 9:00", "5/11/2026 9:01", "c4"]], separator=","), "a spreadsheet"),
        (parsable([GOOD, [*GOOD[:4], "11.05.2026 09:00:10", "11.05.2026 09:00:14", "c4"]]), "a spreadsheet"),
        (parsable([GOOD, [*GOOD[:4], "46153.375", "46153.376", "c4"]]), "a spreadsheet"),
        (parsable([GOOD, GOOD[:4]]), "the cells do not fit the heading"),
        (parsable([GOOD, row("2.02605E+11", 1)]), "the cells do not fit the heading"),
        (parsable([GOOD[:4]], HEADING[:4]), "there is no column Start"),
    ],
)
def test_a_row_that_is_not_read_is_named_with_the_cause_and_the_command(check, lines, cause):
    ran = check(lines)
    (incident,) = ran.results[0]["incidents"]
    assert (ran.status, incident["kind"]) == (3, "unread")
    assert cause in incident["what"]
    assert COMMAND in incident["next"]
    assert incident["quotes"][-1]["text"] == lines[-1].strip()


def test_what_users_cause_is_no_incident(check):
    states = "FAILED", "TIMEOUT", "OUT_OF_MEMORY", "CANCELLED by 1000", "PREEMPTED", "DEADLINE"
    waiting = ["20260511_[1-900%4]", "fit", "PENDING", "0:0", "Unknown", "Unknown", "None assigned"]
    rows = [GOOD, row("30.interactive", 0), waiting, *(row(str(job), 1, it) for job, it in enumerate(states))]
    for lines in (aligned(rows), parsable(rows)):
        assert check(["Here are 3 of our jobs:", *lines, "2 of them are odd."]).status == 0


def test_a_failed_node_is_an_incident(check):
    ran = check(parsable([GOOD, row("33", 9, "NODE_FAIL", nodes="c[7-8]"), row("34", 2, "NODE_FAIL", nodes="c8")] * 2))
    (incident,) = ran.results[0]["incidents"]
    assert (ran.status, incident["kind"], incident["hosts"]) == (3, "node-down", ["c8", "c7"])
    assert (incident["jobs"], incident["until"] - incident["since"]) == (["33", "34"], 420)


def test_a_failed_node_is_named_even_without_times(check):
    ran = check(parsable([row("33", 9, "NODE_FAIL")[:4]], HEADING[:4]))
    assert [kind for kind, _ in incidents(ran)] == ["node-down", "unread"]


def completion(job, _, state, code, start, end, nodes):
    return (
        f"JobId={job} UserId=ann(7) GroupId=lab(8) Name=fit JobState={state} Partition=p TimeLimit=5 "
        f"StartTime={start} EndTime={end} NodeList={nodes} ExitCode={code}"
    )


def test_the_job_completion_log_is_read_likewise(check):
    rows = [it for pair in zip(tries("31"), tries("32"), strict=True) for it in pair][::-1]
    lines = [completion(*it) for it in [*rows, row("40", 1, "BOOT_FAIL")]]
    ran = check([*lines, completion(*GOOD)[:70]])
    assert [kind for kind, _ in incidents(ran)] == ["loop", "node-down", "unread"]
    assert len(ran.results[0]["violations"]) == 2
