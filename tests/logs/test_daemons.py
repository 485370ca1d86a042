"""Claims, crashes and lost jobs in daemons' logs, each beside the healthy behaviour that looks like it."""

from datetime import UTC, datetime

import pytest

from gridquake.history.events import FaultHealed, FaultOrdered
from gridquake.history.jsonl import Header, encode_line

IDLE = "slot1: Changing activity: Busy -> Idle"
RELEASED = "slot1: Changing state and activity: Claimed/Idle -> Preempting/Vacating"


@pytest.mark.parametrize(
    ("then", "status"),
    [
        (f"02/03/26 10:10:02 {RELEASED}", 1),
        (f"02/03/26 10:09:59 {RELEASED}", 0),
        ("02/03/26 10:20:00 Some other line", 1),
        # The log ends mid-wait.
        ("02/03/26 10:05:00 Some other line", 3),
        ("[...]\n02/03/26 10:20:00 Some other line", 3),
        # The release itself is missing.
        ("02/03/26 10:20:00 slot1: Changing state: Unclaimed -> Claimed", 3),
        ("02/03/26 10:20:00 ** condor_startd (CONDOR_STARTD) STARTING UP", 0),
    ],
)
def test_an_idle_claim(check, then, status):
    assert check(f"02/03/26 10:00:00 {IDLE}\n{then}").status == status


def test_a_claimed_partitionable_slot_is_not_idle(check):
    log = """
        02/03/26 10:00:00 slot1: Changing state: Unclaimed -> Claimed
        02/03/26 10:00:01 slot1_1: Changing state: Owner -> Claimed
        02/03/26 10:00:02 slot1_1: Changing activity: Idle -> Busy
        02/03/26 12:00:00 slot1_1: Changing activity: Busy -> Idle
    """
    assert check(log).status == 0


def test_one_hosts_log_says_nothing_of_anothers_claims(cli, tmp_path):
    (tmp_path / "a.StartLog").write_text(f"02/03/26 10:00:00 {IDLE}\n")
    (tmp_path / "b.StartLog").write_text(f"02/03/26 12:00:00 {IDLE}\n02/03/26 12:00:01 {RELEASED}\n")
    assert cli("check", ".").status == 0


@pytest.mark.parametrize(
    ("day", "idle", "released", "zone", "status"),
    [
        ("03/29/26", "01:59:50", "03:00:10", "Europe/Berlin", 0),
        ("03/29/26", "01:59:50", "03:00:10", "UTC", 1),
        ("03/29/26", "01:59:50", "03:00:10", None, 3),
        ("03/28/26", "01:59:50", "03:00:10", None, 1),
        ("10/25/26", "02:59:50", "02:00:10", "Europe/Berlin", 0),
        ("10/25/26", "02:59:50", "02:00:10", None, 0),
        ("10/25/26", "02:55:00", "02:20:00", "Europe/Berlin", 1),
        ("10/25/26", "02:55:00", "02:20:00", None, 1),
    ],
)
def test_daylight_saving(check, day, idle, released, zone, status):
    options = [f"--timezone={zone}"] if zone else []
    assert check(f"{day} {idle} {IDLE}\n{day} {released} {RELEASED}", *options).status == status


@pytest.mark.parametrize(
    ("order", "end", "status"),
    [
        ("", "exited with status 4", 1),
        ("", "died due to signal 9 (Killed)", 1),
        ("", "was killed because it was no longer responding", 1),
        ("", "exited with status 99 (daemon will not restart automatically)", 0),
        ("Sent SIGKILL to SCHEDD (pid 5) and all its children.", "died due to signal 9 (Killed)", 0),
        ("Sent SIGKILL to STARTD (pid 6) and all its children.", "died due to signal 9 (Killed)", 1),
        ("Sent SIGTERM to SCHEDD (pid 5)", "died due to signal 11 (Segmentation fault)", 1),
    ],
)
def test_an_exit_in_a_master_log(check, order, end, status):
    assert check(f"2/03 10:00:00 {order}\n2/03 10:00:01 The SCHEDD (pid 5) {end}").status == status


def test_a_clean_exit_and_a_restart_with_no_order_is_amiss(check):
    log = """
        2/03 10:00:00 The STARTD (pid 5) exited with status 0
        2/03 10:00:10 Started DaemonCore process "/usr/sbin/condor_startd", pid and pgroup = 6
    """
    (result,) = check(log).results
    assert (result["verdict"], result["incidents"][0]["quotes"][0]["line"]) == ("inconclusive", 2)


@pytest.mark.parametrize(
    ("between", "verdict"),
    [
        ([], "violated"),
        (["Terminate signal (SIGINT or SIGTERM) received"], "passed"),
    ],
)
def test_an_id_is_given_again(check, between, verdict):
    submit = "_slurm_rpc_submit_batch_job: JobId=4 InitPrio=1 usec=3"
    restart = ["slurmctld version 24.11.5 started on cluster c", "No job state file (/s/job_state.old) to recover"]
    lines = [f"[2026-02-03T10:00:0{n}.000] {line}" for n, line in enumerate([submit, *between, *restart, submit])]
    assert check(lines).results[0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        (["Running as primary controller", "fatal: locks.c:12 lock_slurmctld: Resource deadlock avoided"], 1),
        (["fatal: Unable to process configuration file"], 3),
        (["Running as primary controller", "slurmctld.service: Main process exited, code=dumped, status=11/SEGV"], 1),
        (["Running as primary controller", "slurmctld version 24.11.5 started on cluster c"], 3),
        (["Running as primary controller", "slurmctld.service: main process exited, code=exited, status=1/FAILURE"], 1),
        (
            [
                "Reconfigure signal (SIGHUP) received",
                "slurmctld.service: Main process exited, code=killed, status=9/KILL",
            ],
            1,
        ),
        (["Running as primary controller", "Terminate signal", "fatal: Unable to process configuration file"], 3),
        (["Relinquishing control to new slurmctld process", "slurmctld version 24.11.5 started on cluster c"], 0),
    ],
)
def test_an_end_of_slurmctld(check, lines, status):
    lines = ["slurmctld version 24.11.5 started on cluster c", *lines]
    assert check([f"[2026-02-03T10:00:0{n}.000] {line}" for n, line in enumerate(lines)]).status == status


@pytest.mark.parametrize(("cause", "status"), [("preempted JobId=7 has been requeued", 3), ("error: whatever", 1)])
def test_preemption_is_no_failure(check, cause, status):
    round_ = ["sched: Allocate JobId=7 NodeList=n1 #CPUs=1", cause, "Requeuing JobId=7"]
    assert check([f"[2026-02-03T10:00:{n:02}.000] {line}" for n, line in enumerate(round_ * 9)]).status == status


@pytest.mark.parametrize(("by", "status"), [("via condor_release (by user u)", 0), ("The system macro said so", 1)])
def test_only_a_person_may_ask_for_a_fresh_round(check, by, status):
    round_ = [
        ("001", "Job executing on host: <192.0.2.1:1>"),
        ("004", "Job was evicted."),
        ("012", "Job was held."),
        ("013", by),
    ]
    lines = [f"{kind} (7.0.0) 02/03 10:00:{n:02} {text}\n..." for n, (kind, text) in enumerate(round_ * 9)]
    assert check(lines).status == status


def test_a_preemption_may_be_logged_after_its_requeue(check):
    round_ = ["sched: Allocate JobId=7 NodeList=n1 #CPUs=1", "Requeuing JobId=7", "preempted JobId=7 has been requeued"]
    assert check([f"[2026-02-03T10:00:{n:02}.000] {line}" for n, line in enumerate(round_ * 9)]).status != 1


def test_a_fatal_signal_has_no_stamp(check):
    log = """
        02/03/26 10:00:00 (pid:5) ** condor_schedd (CONDOR_SCHEDD) STARTING UP, and the line goes on
        Caught signal 11: si_code=1, si_pid=0, si_uid=0, si_addr=0x0
    """
    assert check(log).accused == {"no-daemon-crash"}


@pytest.mark.parametrize(
    "second", ["==> n2/StartLog <==\n02/03/26 12:00:00 Hello", "Feb  3 12:00:00 n2 condor_startd[1]: Hello"]
)
def test_hosts_in_one_file_are_kept_apart(check, second):
    first = f"Feb  3 10:00:00 n1 condor_startd[1]: {IDLE}" if "Feb" in second else f"02/03/26 10:00:00 {IDLE}"
    assert check(f"{first}\n{second}").status == 3


@pytest.mark.parametrize(("killed_at", "status"), [(20, 0), (50, 1)])
@pytest.mark.parametrize("primitive", ["kill", "memory"])
def test_in_a_runs_folder_an_ordered_kill_is_no_crash(cli, tmp_path, primitive, killed_at, status):
    header = Header(name="run", started_at=datetime(2026, 2, 3, 10, tzinfo=UTC).timestamp())
    kill = [
        FaultOrdered(1, "a-fault", primitive, ["master"], earliest=killed_at, latest=killed_at),
        FaultHealed(1, latest=killed_at + 1),
    ]
    (tmp_path / "history.jsonl").write_bytes(b"".join(map(encode_line, [header, *kill])))
    starts = (
        f"02/03/2026 10:00:{second}|  main|master|I|starting up SGE 8.1.9 (lx-amd64)\n" for second in ("00", "21")
    )
    (tmp_path / "master.messages").write_text("".join(starts))
    assert cli("check", "master.messages").status == status
