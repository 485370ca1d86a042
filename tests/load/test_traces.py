import gzip

import pytest
from damage import damaged
from hypothesis import given, settings
from hypothesis import strategies as st

from gridquake.history.errors import InputError
from gridquake.logs.traces import read_trace

DAY = "2027-01-01T08:00"


def completion(job, user, *seconds):
    submit, start, end = (f"{DAY}:{second:02}" for second in seconds)
    return (
        f"JobId={job} UserId={user}(1) GroupId=g(1) Name=a job JobState=COMPLETED Partition=p StartTime={start} "
        f"EndTime={end} NodeList=n1 SubmitTime={submit} ExitCode=0:0"
    )


def accounting(job, user, *seconds):
    times = ":".join(str(second and 1798791000 + second) for second in seconds)
    return f"all.q:n1:g:{user}:name:{job}:sge:0:{times}" + ":0" * 34


def record(job, user, *seconds):
    submit, start, end = ((1798791000 + second) * 10**6 for second in seconds)
    return f'{{"job_number":{job},"owner":"{user}","submission_time":{submit},"start_time":{start},"end_time":{end}}}'


def ad(job, user, submit, start=None, end=0):
    started = [f"JobCurrentStartDate = {start}"] if start else []
    lines = [f'Owner = "{user}"', *started, f"CompletionDate = {end}", f"QDate = {submit}", f"ClusterId = {job}"]
    return "\n".join([*lines, "ProcId = 0", f"*** Offset = 0 ClusterId = {job}"])


# Each has a job of 5 s, another user's of 20 s that was submitted 10 s later, and mostly one that never ran.
TRACES = {
    "swf": [
        "; Version: 2.2",
        "1 100 2 5 1 -1 -1 1 -1 -1 1 7 -1 -1 -1 -1 -1 -1",
        "2 105 9 -1 1 -1 -1 1 -1 -1 5 7 -1 -1 -1 -1 -1 -1",
        "3\t110\t0\t20.0\t1\t-1\t-1\t1\t-1\t-1\t1\t9\t-1\t-1\t-1\t-1\t-1\t-1",
    ],
    "jobcomp": [completion(2, "bo", 11, 12, 32), completion(1, "al", 1, 30, 35)],
    "sacct": [
        "JobID|User|Submit|Start|End",
        f"1|al|{DAY}:01|{DAY}:02|{DAY}:07",
        f"1.batch||{DAY}:02|{DAY}:02|{DAY}:07",
        f"2|al|{DAY}:05|None|{DAY}:06",
        f"3|bo|{DAY}:11|{DAY}:12|{DAY}:32",
    ],
    "accounting": [
        "# Version: 8.1.9",
        accounting(1, "al", 1, 2, 7),
        accounting(2, "al", 5, 0, 0),
        accounting(3, "bo", 11, 12, 32),
    ],
    "accounting as JSON": [record(1, "al", 1, 2, 7), record(3, "bo", 11, 12, 32)],
    "history": [ad(1, "al", 101, 102, 107), ad(2, "al", 105), ad(3, "bo", 111, 112, 132)],
}
SAVED = {
    "plainly": lambda text: text.encode(),
    "on Windows": lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "packed": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", TRACES)
def test_each_format_gives_the_same_jobs(tmp_path, kind, saved):
    (tmp_path / "trace").write_bytes(SAVED[saved]("\n".join(TRACES[kind])))
    assert read_trace(tmp_path / "trace") == [(0, 5, 0), (10, 20, 1)]


def test_a_spreadsheet_may_have_put_quotes_around_the_cells(tmp_path):
    (tmp_path / "trace").write_text("\n".join('"' + row.replace("|", '","') + '"' for row in TRACES["sacct"]))
    assert read_trace(tmp_path / "trace") == [(0, 5, 0), (10, 20, 1)]


def test_a_last_line_that_was_cut_short_is_left_out(tmp_path):
    (tmp_path / "trace").write_text("\n".join([*TRACES["swf"], "4 120 0 5 1 -1"]))
    notes = []
    assert len(read_trace(tmp_path / "trace", notes.append)) == 2
    assert [note.rpartition("; ")[2].rpartition("trace: ")[2] for note in notes] == [
        "this last line is left out",
        "jobs that did not run from a start to an end are left out: 1",
    ]


def test_swf_may_have_more_columns(tmp_path):
    (tmp_path / "trace").write_text("\n".join(f"{row} {{4,5}} long 2:ppn=8" for row in TRACES["swf"]))
    assert read_trace(tmp_path / "trace") == [(0, 5, 0), (10, 20, 1)]


def test_a_name_may_hold_the_separator(tmp_path):
    heading, *rows = TRACES["sacct"]
    (tmp_path / "trace").write_text("\n".join([f"JobName|{heading}", *(f"ls | wc|{row}" for row in rows)]))
    assert read_trace(tmp_path / "trace") == [(0, 5, 0), (10, 20, 1)]


@pytest.mark.parametrize(
    ("kind", "old", "new", "said"),
    [
        ("swf", "2 105 9 -1 1", "2 105 9 1", "trace:3: a job in SWF is 18 numbers"),
        ("sacct", "2027-01-01T", "02/01/2027 ", "trace:2: the times are not like 2027-01-31T08:00:00"),
        ("sacct", "2027-01-01T08:00:", "2027-01-01 08:", "trace:2: the times are not like"),
        ("sacct", "1|al", "20000001_11+|al", "trace:2: the job ids are cut off.*use `SLURM_TIME_FORMAT=standard sacct"),
        ("sacct", "1|al|", "1|", "trace:2: the cells do not fit the heading"),
        ("jobcomp", "SubmitTime", "Other", "trace:1: the job's record is damaged, or lacks a time"),
        ("sacct", "Start", "Eligible", "trace:2: there is no column Start"),
        ("history", "***", "", "trace: no job that ran was found; a trace is SWF"),
    ],
)
def test_what_would_change_the_load_is_refused(tmp_path, kind, old, new, said):
    (tmp_path / "trace").write_text("\n".join(TRACES[kind]).replace(old, new))
    with pytest.raises(InputError, match=said):
        read_trace(tmp_path / "trace")


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.sampled_from(list(TRACES.values())).map("\n".join).flatmap(damaged))
def test_any_damage_gives_sound_jobs_or_a_clear_error(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "damaged-trace").write_text(text)
    try:
        assert all(0 <= job.submitted_at < 1e10 and 0 <= job.ran_s < 1e10 for job in read_trace(path))
    except InputError as error:
        assert str(error).startswith(f"{path}:")
