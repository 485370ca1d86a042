"""Logs as people have them, and the options of `check`."""

import bz2
import gzip
import lzma
import subprocess
import sys
from datetime import datetime
from itertools import pairwise

import pytest
from made_up_logs import attempts, events_text, sacct_parsable, sched_log, slurmctld, slurmd

LOOP = list(slurmctld(attempts(7, 5)))


def text(lines):
    return "".join(f"{line}\n" for line in lines).encode()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_rotated_parts_are_one_log(cli, tmp_path, pack):
    (tmp_path / "slurmctld.log.2").write_bytes(pack(text(LOOP[:9])))
    (tmp_path / "slurmctld.log.1").write_bytes(text(LOOP[9:18]))
    (tmp_path / "slurmctld.log").write_bytes(text(LOOP[18:]))
    (tmp_path / "notes.txt").write_text("Nothing of use.")
    assert cli("check", "slurmctld.log.1").status == 0
    (result,) = cli("check", ".", "--json").results
    assert [event["file"] for event in result["violations"][0]["evidence"]][::2] == ["slurmctld.log.2", "slurmctld.log"]
    assert {"file": "notes.txt", "format": "", "lines": 0, "understood": 0} in result["reading"]


def test_a_copy_of_a_log_does_not_double_its_failures(cli, tmp_path):
    four = text(list(slurmctld(attempts(4, 5)))[:-2])
    (tmp_path / "slurmctld.log").write_bytes(four)
    (tmp_path / "slurmctld.log.gz").write_bytes(gzip.compress(four))
    assert cli("check", ".").status == 0


def test_hosts_are_merged_by_time(cli, tmp_path):
    story = list(attempts(7, 5))
    for host in range(3):
        (tmp_path / f"slurmd-n{host}.log").write_bytes(text(slurmd(story[host::3])))
        assert not cli("check", f"slurmd-n{host}.log", "--json").accused
    assert cli("check", ".", "--json").accused == {"no-retry-loop"}


def test_two_logs_of_the_same_attempts_are_not_added_up(cli, tmp_path):
    (tmp_path / "SchedLog").write_bytes(text(sched_log(attempts(4, 5))))
    (tmp_path / "job.log").write_bytes(text(events_text(attempts(4, 5))))
    assert cli("check", "SchedLog", "job.log").status == 0


def test_stdin_with_crlf_a_byte_order_mark_and_stray_bytes():
    log = b"\xef\xbb\xbf" + text(LOOP).replace(b"\n", b"\r\n\xff\xfe\r\n\0\0")
    done = subprocess.run(
        [sys.executable, "-m", "gridquake", "check", "-"], input=gzip.compress(log), capture_output=True
    )
    assert (done.returncode, b"stdin:3 " in done.stdout) == (1, True), done


def test_since_and_until(check):
    assert check(LOOP, "--since=2026-02-03", "--until=2026-02-03").status == 1
    assert check(LOOP, "--since=2026-02-03 10:00:20").status == 0
    assert check(LOOP, "--until=2026-02-03T10:00:20").status == 0
    assert check(LOOP, "--since=2026-02-04").status == 3


def test_the_sites_own_promises(check, tmp_path):
    (tmp_path / "slurm.conf").write_text("# MaxBatchRequeue=1\nmaxbatchrequeue = 10\n")
    (tmp_path / "limits.yaml").write_text("promises:\n  retry_backoff: 2s\n")
    assert check(LOOP, "--promise=retry_cap=10").status == 0
    assert check(LOOP, "--config=limits.yaml").status == 0
    (result,) = check(LOOP, "--config=slurm.conf").results
    assert result["promises"]["retry_cap"] == {"value": 10, "basis": "MaxBatchRequeue in slurm.conf"}


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--since=noon", "is not a time"),
        ("--timezone=Mars/Olympus", "unknown time zone"),
        ("--promise=retry_caps=1", "did you mean 'retry_cap'"),
        ("--promise=idle_claim_time=10", "has no unit"),
        ("--config=log", "is not a config"),
    ],
)
def test_a_bad_option_is_status_2(check, option, message):
    ran = check(LOOP, option)
    assert (ran.status, message in ran.err) == (2, True)


@pytest.mark.parametrize("content", [b"", b"2026-02-03 10:00:00 Some other program\n", gzip.compress(text(LOOP))[:-30]])
def test_what_cannot_be_read_never_passes(cli, tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    assert cli("check", "log").status == 2


def test_like_violations_are_grouped_worst_first(check, cli):
    stories = [slurmctld(attempts(7 + 3 * (job == 77), 5), job) for job in range(150)]
    (result,) = check(sorted((line for story in stories for line in story), key=lambda line: line[:25])).results
    assert (result["violations"][0]["subject"], result["more_violations"]) == ("job 77", {"no-retry-loop": 50})
    assert "and 147 more like these" in cli("check", "log").out


def test_a_loop_over_new_year_with_no_year(check):
    story = attempts(7, 5, datetime(2025, 12, 31, 23, 59, 40))
    assert check(sched_log(story, "%m/%d %H:%M:%S")).status == 1


def test_secrets_are_masked(check, cli):
    secret = ' <192.0.2.1:9618>#1700000000#7#[Encryption="YES";]deadbeef0123 token=deadbeef4567'
    ran = check([line + secret for line in sched_log(attempts(7, 5))])
    assert "#1700000000#7#***" in ran.out
    assert "deadbeef" not in ran.out + ran.err + cli("check", "log").out


def test_a_damaged_file_in_a_folder_hides_no_violation_and_allows_no_pass(cli, tmp_path):
    (tmp_path / "slurmctld.log.1.gz").write_bytes(gzip.compress(text(LOOP))[:-30])
    for lines, status in ((LOOP, 1), (LOOP[-2:], 3)):
        (tmp_path / "slurmctld.log").write_bytes(text(lines))
        assert cli("check", ".").status == status


def test_sacct_rows_in_any_order_and_repeated(check):
    for failures, status in ((4, 0), (7, 1)):
        heading, *rows = sacct_parsable(attempts(failures, 5))
        assert check([heading, *rows[::-1], *rows]).status == status


def test_a_job_that_checkpoints_for_hours_is_no_loop(check):
    hours = [datetime(2026, 2, 3, hour) for hour in range(0, 24, 2)]
    assert check(slurmctld((*run, run[1] != hours[-1]) for run in pairwise(hours))).status == 0


SCHEDD = """
02/03/26 08:00:00 ** condor_schedd (CONDOR_SCHEDD) STARTING UP
02/03/26 12:00:00 Number of Active Workers 0
Caught signal 11: si_code=1
"""
MASTER = """
02/03/26 08:00:00 Sent SIGKILL to STARTD (pid 5)
02/03/26 10:00:00 The STARTD (pid 5) died due to signal 9 (Killed)
"""
STARTD = """
02/03/26 10:00:00 slot1: Changing state: Unclaimed -> Claimed
02/03/26 12:30:00 slot1: Received match <x>
"""


@pytest.mark.parametrize(
    ("log", "option", "status"),
    [
        (SCHEDD, "--since=2026-02-03 09:00", 1),
        (SCHEDD, "--until=2026-02-03 11:00", 0),
        (MASTER, "--since=2026-02-03 09:00", 0),
        (STARTD, "--until=2026-02-03 12:00", 1),
        (STARTD, "--until=2026-02-03 10:01", 3),
    ],
)
def test_lines_outside_the_period_tell_what_the_others_mean(check, log, option, status):
    assert check(log, option).status == status


@pytest.mark.parametrize("older", ["slurmctld-20260203.log", "slurmctld.1.log", "slurmctld.log.2026-02-03-10"])
def test_other_ways_to_name_a_rotated_part(cli, tmp_path, older):
    (tmp_path / older).write_bytes(text(LOOP[:12]))
    (tmp_path / "slurmctld.log").write_bytes(text(LOOP[12:]))
    assert cli("check", ".").status == 1


def test_a_prolog_that_fails_on_each_of_a_jobs_hosts_is_one_attempt(check):
    line = "Feb  3 10:00:01 n{} slurmd[9]: {}"
    failures = [line.format(host, "error: [job 7] prolog failed status=1:0") for host in range(9)]
    assert check([line.format(0, "Launching batch job 7 for UID 1"), *failures]).accused == set()


def test_no_log_in_a_folder_is_left_out(cli, tmp_path):
    cli("run", "healthy", "--out=top/runs")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/slurmctld.log").write_bytes(text(LOOP))
    (tmp_path / "top/link").symlink_to(tmp_path)
    assert [it["verdict"] for it in cli("check", "top", "--json").results] == ["passed", "violated"]


@pytest.mark.parametrize(
    ("expression", "cap"),
    [
        ("(JobStatus == 1) && (NumJobStarts > 10)", 10),
        ("(NumJobStarts > 10) || (JobRunCount >= 1 && DiskUsage > 5)", 10),
        ("NumJobStarts > 0 && MemoryUsage > 2 * RequestMemory", None),
        ("(NumJobStarts > 0 || Other) && MemoryUsage > 2", None),
    ],
)
def test_only_a_count_that_is_enough_by_itself_is_a_cap(check, tmp_path, expression, cap):
    (tmp_path / "condor_config").write_text(f"SYSTEM_PERIODIC_HOLD = {expression}\n")
    ran = check(sched_log(attempts(7, 5)), "--config=condor_config")
    assert (None if "sets no limit" in ran.err else ran.results[0]["promises"]["retry_cap"]["value"]) == cap
