"""The incidents in the logs of Slurm's daemons, each beside the healthy behaviour that looks like it."""

from datetime import datetime, timedelta

import pytest

STARTED = {
    "slurmctld": ["slurmctld version 23.02.6 started on cluster c", "Running as primary controller"],
    "slurmd": ["slurmd version 23.02.6 started", "slurmd started on Tue, 03 Feb 2026 10:00:00 +0000"],
    "slurmdbd": ["slurmdbd version 23.02.6 started"],
}
TERMINATED = "Terminate signal (SIGINT or SIGTERM) received"


def log(*messages, every_s=1):
    at = datetime(2026, 2, 3, 10)
    return [f"[{at + timedelta(seconds=every_s * n):%FT%T}.000] {text}" for n, text in enumerate(messages)]


def journal(*lines):
    return [f"Feb  3 10:00:{n:02} head {line}" for n, line in enumerate(lines)]


def work(daemon, jobs=1):
    """Returns the lines of a daemon that starts and does its usual work."""
    usual = {
        "slurmctld": ["sched: Allocate JobId={} NodeList=n1 #CPUs=1", "_job_complete: JobId={} WEXITSTATUS 0"],
        "slurmd": ["Launching batch job {} for UID 1000", "[{}.batch] done with job"],
        "slurmdbd": ["accounting_storage/as_mysql: _check_mysql_concat_is_sane: MySQL server version is: 10.{}"],
    }
    return [*STARTED[daemon], *(line.format(100 + job) for job in range(jobs) for line in usual[daemon])]


def incidents(ran):
    return [(it["kind"], sorted(it["hosts"]), sorted(it["jobs"])) for it in ran.results[0]["incidents"]]


def kinds(ran):
    return [kind for kind, _, _ in incidents(ran)]


@pytest.mark.parametrize(
    ("daemon", "line", "kind"),
    [
        ("slurmctld", "error: Nodes n[1-2] not responding, setting DOWN", "node-down"),
        ("slurmctld", "validate_node_specs: Node n1 unexpectedly rebooted boot_time=9 last response=5", "node-down"),
        ("slurmctld", "node n1 not resumed by ResumeTimeout(60) - marking down and power_save", "node-down"),
        ("slurmctld", "error: Node n1 has low real_memory size (900 < 1000)", "node-drained"),
        ("slurmctld", "update_node: node n1 reason set to: NHC: check_fs_mount: /home not mounted", "node-drained"),
        ("slurmctld", "debug:  Node n1 has low real_memory size (900 < 1000)", "node-drained"),
        ("slurmctld", "server_thread_count over limit (256), waiting", "unresponsive"),
        ("slurmctld", "error: ControlMachine a not responding, BackupController1 b taking over", "unresponsive"),
        ("slurmctld", "error: Registered JobId=7 StepId=7.batch on wrong node n2", "double-run"),
        ("slurmctld", "error: Registered PENDING JobId=7 StepId=7.batch on n2", "double-run"),
        ("slurmctld", "Batch JobId=7 missing from batch node n1 (not found BatchStartTime after startup)",
         "undeliverable"),
        ("slurmctld", "error: Sending PersistInit msg: Connection refused", "accounting"),
        ("slurmctld", "error: slurmdbd: agent queue is full (10000), discarding DBD_JOB_START:1425 request",
         "accounting"),
        ("slurmctld", "error: Can't save state, create file /s/job_state.new error No space left on device",
         "out-of-resources"),
        ("slurmctld", "error: Incomplete job record", "lost-job"),
        ("slurmctld", "error: slurm_cred_create: fetch_identity() failed", "undeliverable"),
        ("slurmctld", "error: Munge decode failed: Expired credential", "communication"),
        ("slurmctld", "error: Node n1 appears to have a different slurm.conf than the slurmctld.", "configuration"),
        ("slurmctld", "Killing JobId=7 on DOWN node n1", "job-failure"),
        ("slurmctld", "Killing JobId=7 on defunct partition old", "job-failure"),
        ("slurmctld", "error: a message from a later release", "unknown-error"),
        ("slurmd", "[7.0] error: *** STEP 7.0 STEPD TERMINATED ON n1 AT 2026-02-03T10:00:00 DUE TO "
         "JOB NOT ENDING WITH SIGNALS ***", "unkillable"),
        ("slurmd", "error: Unable to register: Unable to contact slurm controller (connect failure)", "unresponsive"),
        ("slurmd", "error: Security violation, ping RPC from uid 64030", "communication"),
        ("slurmd", "[7.0] error: Failed to invoke task plugins: task_p_pre_launch error", "undeliverable"),
        ("slurmd", "error: _get_user_env: Unable to get user's local environment", "undeliverable"),
        ("slurmd", "[7.batch] error: execve(): /bin/job: Input/output error", "out-of-resources"),
        ("slurmdbd", "error: mysql_real_connect failed: 2002 Can't connect to local server", "accounting"),
        ("slurmdbd", "error: mysql_query failed: 1205 Lock wait timeout exceeded", "accounting"),
    ],
)  # fmt: skip
def test_trouble_is_named_in_a_log_and_in_an_excerpt(check, daemon, line, kind):
    for lines in (work(daemon, 5), []):
        ran = check(log(*lines, line))
        assert (ran.status, kinds(ran)) == (3, [kind])


@pytest.mark.parametrize(
    ("daemon", "lines"),
    [
        ("slurmctld", [
            "error: Could not open job state file /s/job_state: No such file or directory",
            "error: Security violation, REQUEST_KILL_JOB RPC for JobId=7 from uid 1001",
            "error: Security violation, UPDATE_NODE RPC from uid=1001",
            "error: sched: _update_job: Attempt to modify nice for JobId=7",
            'error: _find_node_record: lookup failure for node "nn1"',
            "error: slurm_receive_msg [192.0.2.1:4000]: Zero Bytes were transmitted or received",
            "Warning: Note very large processing time from _slurm_rpc_dump_jobs: usec=1200000 began=10:00:00.000",
            "cleanup_completing: JobId=7 completion process took 70 seconds",
            "Killing non-startable batch JobId=8: Job credential revoked",
            "update_node: node n2 reason set to: low priority repair",
            "update_node: node n2 state set to DRAINING",
        ]),
        ("slurmd", [
            "[7.batch] error: *** JOB 7 ON n1 CANCELLED AT 2026-02-03T10:00:00 ***",
            "[8.0] error: *** STEP 8.0 ON n1 CANCELLED AT 2026-02-03T10:00:00 DUE TO TIME LIMIT ***",
            "[9.batch] error: Detected 1 oom-kill event(s) in StepId=9.batch cgroup.",
            "[9.0] error: Detected 2 oom_kill events in StepId=9.0. Some of the step tasks have been OOM Killed.",
            "[10.0] error: execve(): a.out: No such file or directory",
            "[11.batch] error: Could not open stdout file /nowhere/out: No such file or directory",
            "[11.batch] error: _fork_all_tasks: IO setup failed: Slurmd could not connect IO",
            "[11.batch] error: job_manager: exiting abnormally: Slurmd could not connect IO",
            "[12.0] error: connect io: Connection refused",
        ]),
    ],
)  # fmt: skip
def test_an_ordinary_day_is_no_incident(check, daemon, lines):
    ran = check(log(*work(daemon, 30), *lines))
    assert (ran.status, incidents(ran)) == (0, [])


@pytest.mark.parametrize(("every_s", "status"), [(1, 3), (3000, 0)])
def test_a_burst_of_an_ordinary_error_is_an_incident(check, every_s, status):
    slow = "Warning: Note very large processing time from _slurm_rpc_dump_jobs: usec=9000000 began=10:00:00.000"
    assert check(log(*work("slurmctld", 30), *[slow] * 6, every_s=every_s)).status == status


@pytest.mark.parametrize("daemon", STARTED)
def test_a_fatal_error_is_a_crash_only_in_a_daemon_that_works(check, daemon):
    fatal = "fatal: something that cannot be survived"
    ran = check(log(*work(daemon), fatal))
    assert (ran.accused, kinds(ran)) == ({"no-daemon-crash"}, ["crash"])
    ran = check(log(*work(daemon), TERMINATED, fatal, fatal))
    assert (ran.status, kinds(ran)) == (3, ["cannot-start"])


@pytest.mark.parametrize(("every_s", "kind"), [(1, "cannot-start"), (86_400, "crash")])
def test_a_start_does_not_last_for_a_day(check, every_s, kind):
    assert kinds(check(log(STARTED["slurmctld"][0], "fatal: cannot go on", every_s=every_s))) == [kind]


def test_a_failed_start_and_its_cause_are_one_incident(check):
    start = [
        STARTED["slurmctld"][0],
        "error: cannot find auth plugin for auth/x",
        "fatal: Can't find plugin for auth/x",
    ]
    (incident,) = check(log(*start * 3, every_s=2)).results[0]["incidents"]
    assert (incident["kind"], "auth/x" in incident["what"]) == ("cannot-start", True)


def test_a_controller_that_uses_mysql_is_no_slurmdbd(check):
    ran = check(log(*work("slurmctld"), "error: mysql_real_connect failed: 2002 Can't connect", "fatal: cannot go on"))
    assert [it["subject"] for it in ran.results[0]["violations"]] == ["the slurmctld daemon on the log's host"]


def test_the_output_of_a_daemon_in_the_foreground(check):
    lines = ["$ slurmd -D", "slurmd: slurmd version 23.02.6 started", "slurmd: fatal: Can't find plugin for select/x"]
    (incident,) = check(lines).results[0]["incidents"]
    assert (incident["kind"], "The slurmd daemon" in incident["what"]) == ("cannot-start", True)
    harmless = "slurmctld: error: Configured MailProg is invalid"
    ran = check([harmless])
    assert (ran.status, kinds(ran)) == (3, [])
    assert check([harmless, *log(*work("slurmctld"))]).status == 0


def test_a_second_copy_that_cannot_start_is_no_crash(check):
    ran = check(log(*work("slurmctld"), "fatal: slurm_init_msg_engine_port error Address already in use"))
    assert (ran.status, kinds(ran)) == (3, ["cannot-start"])


def test_a_fatal_error_of_slurmstepd_is_its_own_crash(check):
    ran = check(log(*work("slurmd"), "[7.extern] fatal: cannot go on"))
    assert "slurmstepd" in ran.results[0]["violations"][0]["subject"]


@pytest.mark.parametrize(
    "line",
    [
        "slurmctld[5]: free(): invalid pointer",
        "slurmctld[5]: *** Error in `/usr/sbin/slurmctld': free(): invalid pointer: 0x00007f3a1c000a40 ***",
        "kernel: slurmctld[5]: segfault at 0 ip 00007f3a sp 00007f3b error 4 in libc.so.6[7f3a+1000]",
        "kernel: bckfl[6]: segfault at 0 ip 00007f3a sp 00007f3b error 4 in libslurmfull.so[7f3a+1000]",
        "kernel: Out of memory: Killed process 5 (slurmctld) total-vm:900kB",
        "systemd-coredump[9]: Process 5 (slurmctld) of user 64030 dumped core.",
        "systemd[1]: slurmctld.service: Main process exited, code=killed, status=6/ABRT",
    ],
)
def test_the_systems_words_for_a_crash(check, line):
    working = [f"slurmctld[5]: {text}" for text in work("slurmctld")]
    failed = "systemd[1]: slurmctld.service: Failed with result 'signal'."
    for lines in ([*working, line, failed], [line]):
        ran = check(journal(*lines))
        assert (ran.accused, incidents(ran)) == ({"no-daemon-crash"}, [("crash", ["head"], [])])


def test_another_programs_crash_is_not_slurms(check):
    others = [
        "kernel: a.out[9]: segfault at 0 ip 00007f3a sp 00007f3b error 4 in a.out[7f3a+1000]",
        "a.out[9]: free(): invalid pointer",
        "systemd[1]: nginx.service: Failed with result 'signal'.",
    ]
    assert check(journal(*(f"slurmctld[5]: {text}" for text in work("slurmctld")), *others)).status == 0


@pytest.mark.parametrize(
    "line", ["Failed to start Slurm node daemon.", "slurmd.service: Start request repeated too quickly."]
)
def test_systemds_words_for_a_failed_start(check, line):
    assert kinds(check(journal(f"systemd[1]: {line}"))) == ["cannot-start"]


@pytest.mark.parametrize(
    ("daemon", "before", "after"),
    [
        ("slurmctld", ["Processing Reconfiguration Request", "Attempting to reconfigure"],
         ["Relinquishing control to new slurmctld process (9)"]),
        ("slurmd", ["Caught SIGHUP. Triggering reconfigure."], ["Relinquishing control to new slurmd process (9)"]),
        ("slurmd", [], ["child started successfully"]),
    ],
)  # fmt: skip
def test_a_reconfigure_is_no_crash(check, daemon, before, after):
    assert check(log(*work(daemon), *before, *work(daemon), *after)).status == 0
    assert kinds(check(log(*work(daemon), *before, *work(daemon), *after, *work(daemon)))) == ["crash"]


def test_a_reconfigure_that_fails_is_no_crash(check):
    failed = ["Attempting to reconfigure", "fatal: Unable to process configuration file"]
    ran = check(log(*work("slurmctld"), *failed, "Resuming operation, reconfigure failed."))
    assert (ran.status, "crash" in kinds(ran)) == (3, False)


def test_a_node_that_goes_down_is_one_incident_with_its_jobs(check):
    lost = ["requeue job JobId=5 due to failure of node n4", "Killing JobId=6 on failed node n4"]
    ran = check(log(*lost, "error: Nodes n4 not responding, setting DOWN"))
    assert incidents(ran) == [("node-down", ["n4"], ["5", "6"])]
    by_admin = ["update_node: node n4 reason set to: new disk", lost[1], "update_node: node n4 state set to DOWN"]
    assert check(log(*work("slurmctld"), *by_admin)).status == 0


def test_a_node_that_flaps(check):
    ran = check(log(*["error: Nodes n4 not responding", "Node n4 now responding"] * 4, every_s=300))
    (incident,) = ran.results[0]["incidents"]
    assert "4 times on n4" in incident["what"]


def test_one_epilog_that_drains_many_nodes_is_one_incident(check):
    each = [
        "error: job_epilog_complete: JobId={0} epilog error on n{0}, draining the node",
        "drain_nodes: node n{0} state set to DRAIN",
    ]
    ran = check(log(*(line.format(number) for number in (1, 2, 3) for line in each), every_s=20))
    assert incidents(ran) == [("node-drained", ["n1", "n2", "n3"], ["1", "2", "3"])]


def test_a_job_that_cannot_be_killed_is_named_with_its_time(check):
    ran = check(
        log(
            "Resending TERMINATE_JOB request JobId=8 Nodelist=n2",
            "error: slurmd error running JobId=8 on node(s)=n2: Kill task failed",
            "cleanup_completing: JobId=8 completion process took 36000 seconds",
        )
    )
    assert incidents(ran) == [("unkillable", ["n2"], ["8"])]
    assert "10 hours" in ran.results[0]["incidents"][0]["what"]


@pytest.mark.parametrize("job", ["[job 7]", "JobId=7 SLUID=s5K1ABCD0E2F00"])
def test_a_prolog_that_fails_in_a_loop(check, job):
    assert check(log(*[f"error: {job} prolog failed status=1:0"] * 8, every_s=10)).accused == {"no-retry-loop"}


def test_overload_and_an_accounting_backlog_are_two_incidents(check):
    lines = ["error: Node ping apparently hung, many nodes may be DOWN", "error: agent queue filling (5000)"]
    assert kinds(check(log(*lines * 3))) == ["unresponsive", "accounting"]
