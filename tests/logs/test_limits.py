"""No limit lets trouble pass in silence."""

from datetime import timedelta

import pytest
from made_up_logs import FORMATS, START, attempts, slurmctld, slurmd

from gridquake.history import recent
from gridquake.logs import cores


def runs(count, run_s):
    starts = [START + timedelta(seconds=number * (run_s + 5)) for number in range(count)]
    return [(start, start + timedelta(seconds=run_s), True) for start in starts]


def line(second, message):
    return f"[{START + timedelta(seconds=second):%Y-%m-%dT%H:%M:%S}.000] {message}"


def start(second, job, host="n1"):
    return line(second, f"sched: Allocate JobId={job} NodeList={host} #CPUs=1 Partition=p")


def end(second, job, status=0):
    return line(second, f"_job_complete: JobId={job} WEXITSTATUS {status}")


def kinds(ran):
    return [incident["kind"] for incident in ran.results[0].get("incidents", [])]


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize(("count", "run_s"), [(500, 31), (100, 3601)])
def test_endless_retries_never_pass(check, write, count, run_s):
    assert "loop" in kinds(check(write(runs(count, run_s))))


@pytest.mark.parametrize(("count", "found"), [(8, []), (500, ["loop"])])
def test_requeues_with_no_reason(check, count, found):
    lines = [it for n in range(count) for it in (start(40 * n, 7), line(40 * n + 31, "Requeuing JobId=7"))]
    ran = check(lines)
    assert (kinds(ran), ran.accused) == (found, set())


@pytest.mark.parametrize(
    ("name", "failing", "hosts"),
    [
        ("{}", ["n1"], [["n1"]]),
        ("5_{}", ["n1"], [["n1"]]),
        ("{}", ["n1", "n2"], []),
        ("{host}_{}", ["n1"], []),
    ],
)
def test_a_black_hole_is_named_and_a_users_broken_jobs_are_not(check, name, failing, hosts):
    lines = []
    for number in range(90):
        host = f"n{number % 3 + 1}"
        job = name.format(number, host=host[1])
        lines += [start(2 * number, job, host), end(2 * number + 1, job, int(host in failing))]
    assert [it["hosts"] for it in check(lines).results[0].get("incidents", [])] == hosts


def test_an_id_given_again_after_100_000_jobs(check):
    submit = "_slurm_rpc_submit_batch_job: JobId={} InitPrio=1".format
    lines = [line(job // 50, submit(job)) for job in range(1, 100_001)]
    lines += [line(3000, "slurmctld version 24.11.5 started on cluster c"), line(3010, submit(1))]
    assert check(lines).accused == {"no-lost-job"}


def test_forgetting_old_jobs_hides_no_loop(check, monkeypatch):
    monkeypatch.setattr(recent, "REMEMBERED", 6000)
    lines = []
    for turn in range(3):
        others = range(10 + 20_000 * turn, 10 + 20_000 * (turn + 1))
        submits = [line(100 * turn + 1, f"_slurm_rpc_submit_batch_job: JobId={job} InitPrio=1") for job in others]
        lines += [start(100 * turn, 7), *submits, end(100 * turn + 99, 7, 1)]
    assert check([*lines, start(300, 7)], "--promise=retry_cap=2").accused == {"no-retry-loop"}


def test_many_processes_give_what_one_gives(cli, tmp_path, monkeypatch):
    story = list(attempts(11, 5))
    for host in range(3):
        lines = list(slurmd(story[host::3]))
        (tmp_path / f"slurmd-n{host}.log").write_text("\n".join(lines[::-1] if host else lines))
    (alone,) = cli("check", ".", "--json").results
    monkeypatch.setattr(cores, "_WORTH_PROCESSES", 0)
    assert (alone["verdict"], cli("check", ".", "--json").results) == ("violated", [alone])


HEALTHY = list(slurmctld(attempts(2, 5)))


@pytest.mark.parametrize(
    "strays",
    [
        [f"record {number} of some other kind" for number in range(9)],
        ["[2026-02-03T10:00:0 _job_complete: JobId=7 WEXI"],
        ["[2026-02-31T10:00:03.000] sched: Allocate JobId=9 NodeList=n1"],
        ["FATAL the flux capacitor is empty"],
        ["2026-02-03 10:00:03 ERROR store: the disk is gone"],
        [" ".join(HEALTHY[2:3] * 9).replace("] ", "]" + " x" * 2000).replace(" [", "[")],
    ],
)
def test_what_was_not_read_stops_a_pass(check, strays):
    ran = check([*HEALTHY[:3], *strays, *HEALTHY[3:]])
    assert (ran.status, kinds(ran)) == (3, ["unread"])


def test_other_programs_lines_in_a_syslog_stop_no_pass(check):
    others = [f"Feb  3 10:00:03 head1 sshd[{pid}]: error: no such user" for pid in range(9)]
    assert check([*others, *(f"Feb  3 {it[12:20]} head1 slurmctld[5]: {it[26:]}" for it in HEALTHY)]).status == 0


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("2026-02-03 10:00:00 The plugin has died\n", 3),
        ("# Written at 2026-02-03 10:00:00\nMaxTime=12:00:00\n", 0),
        ("These are the logs of last night.\n", 0),
        ("<192.0.2.1:9618?sock=schedd_1_a>\n$CondorVersion: 23.9.6 2024-08-08 $\n", 0),
        ("Feb  3 10:00:03 head1 sshd[5]: error: no such user\n", 0),
    ],
)
def test_only_a_log_among_a_folders_other_files_stops_a_pass(cli, tmp_path, text, status):
    (tmp_path / "slurmctld.log").write_text("\n".join(HEALTHY))
    (tmp_path / "other").write_text(text)
    assert cli("check", ".").status == status
