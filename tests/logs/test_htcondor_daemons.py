"""HTCondor's daemon logs: each kind of incident, beside the healthy lines that look like it."""

import pytest

STAMP = "02/03/26 10:00:00"
ADDRESS = "<192.0.2.1:9618?addrs=192.0.2.1-9618&noUDP&sock=startd_15_de02>"
STACK = [
    "Stack dump for process 5 at timestamp 1770112800 (2 frames)",
    "/usr/lib64/libcondor_utils_9_0_1.so(dprintf_dump_stack+0x24)[0x7f1c2a3b4c5d]",
    "/lib64/libpthread.so.0(+0xf630)[0x7f1c2a3b0630]",
]


def fatal(reason, source):
    return f'ERROR "{reason}" at line 7 in file {source}'


def banner(daemon):
    program = "scheduniv_exec.7.0" if daemon == "dagman" else daemon
    return f"** condor_{program} (CONDOR_{daemon.upper()}) STARTING UP"


@pytest.fixture
def log(check):
    """Checks the messages of a daemon's log. The other lines keep the messages from looking picked out."""

    def run(daemon, *messages, unstamped=()):
        quiet = ["Reconfig done"] * 4 * len(messages)
        stamped = (f"{STAMP} {it}" for it in (*quiet, *messages))
        return check([f"02/03/26 09:00:00 {banner(daemon)}", *stamped, *unstamped])

    return run


def kinds(ran):
    return [incident["kind"] for incident in ran.results[0]["incidents"]]


@pytest.mark.parametrize(
    ("writer", "message", "unstamped", "crashed"),
    [
        ("schedd", fatal("unknown action (8)", "/b/src/condor_schedd.V6/schedd.cpp"), [], "schedd"),
        ("startd", fatal("Unknown state", "ResState.C"), [], "startd"),
        ("negotiator", "Phase 4.1:  Negotiating with schedds ...", STACK, "negotiator"),
        ("collector", "Got QUERY_ANY_ADS", ["Caught signal 6: si_code=0, si_pid=5", *STACK], "collector"),
        ("schedd", "Reconfig done", ["terminate called after throwing an instance of 'std::length_error'"], "schedd"),
        ("dagman", fatal("Assertion ERROR on (node)", "/b/condor_utils/list.h"), STACK, "dagman"),
        ("starter", fatal("Assertion ERROR on (m_pid > 0)", "os_proc.cpp"), [], "starter"),
        ("starter", "Create_Process succeeded, pid=9", STACK, "starter"),
        ("shadow", "(7.0) (9): " + fatal("Assertion ERROR on (ad)", "baseshadow.cpp"), [], "shadow"),
        ("shadow", "(7.0) (9): " + fatal("Error from slot1@n1: Assertion ERROR on (x)", "pseudo_ops.C"), [], "starter"),
        ("schedd", "Shadow pid 9 died with signal 11 (Segmentation fault)", [], "shadow"),
        ("schedd", "Local starter pid 9 died with signal 6 (Aborted)", [], "starter"),
        ("startd", "Starter pid 9 died on signal 11 (signal 11 (Segmentation fault))", [], "starter"),
        ("master", "The COLLECTOR (pid 9) died due to signal 6 (Aborted)", [], "collector"),
        ("master", "The SCHEDD (pid 9) was killed because it was no longer responding", [], "schedd"),
        ("master", "procd (pid = 9) exited unexpectedly with status 256", [], "procd"),
    ],
)
def test_a_crash_is_a_violation_of_the_daemon_that_crashed(log, writer, message, unstamped, crashed):
    ran = log(writer, message, unstamped=unstamped)
    (violation,) = ran.results[0]["violations"]
    assert violation["invariant"] == "no-daemon-crash"
    assert violation["subject"].startswith(f"the {crashed} daemon")
    assert kinds(ran).count("crash") == 1


@pytest.mark.parametrize(
    ("writer", "message"),
    [
        ("shadow", "(7.0) (9): " + fatal("Error from slot1@n1: the job's image is gone", "pseudo_ops.cpp")),
        ("shadow", "(7.0) (9): " + fatal("Can no longer talk to condor_starter <192.0.2.1:1>", "NTreceivers.C")),
        ("starter", fatal("Failed to transfer files", "/b/src/condor_starter.V6.1/jic_shadow.cpp")),
        ("starter", fatal("Job ad has no cluster", "/b/src/condor_schedd.V6/qmgr_job_updater.cpp")),
        ("schedd", "Shadow pid 9 for job 7.0 exited with status 4"),
    ],
)
def test_a_fatal_error_about_a_job_or_a_peer_is_named_and_is_no_crash(log, writer, message):
    ran = log(writer, message)
    assert ran.status == 3
    assert set(kinds(ran)) <= {"job-failure", "node-down"}


@pytest.mark.parametrize(
    ("lines", "status", "kind"),
    [
        (STACK, 1, "crash"),
        ([fatal("Assertion ERROR on (ad)", "/b/src/condor_schedd.V6/qmgmt.cpp")], 1, "crash"),
        (["dprintf() had a fatal error in pid 5", "errno: 28 (No space left on device)"], 3, "out-of-resources"),
    ],
)
def test_an_excerpt_with_no_stamp_at_all(check, lines, status, kind):
    ran = check(lines)
    assert (ran.status, kinds(ran)[0]) == (status, kind)


TROUBLES = [
    ("cannot-start", "master", fatal("Can't get lock on /var/lock/condor/InstanceLock", "master.cpp")),
    ("cannot-start", "collector", fatal("Failed to bind to command ReliSock", "daemon_core.cpp")),
    ("cannot-start", "master", "/usr/sbin/condor_startd: Cannot execute (errno=13, Permission denied)"),
    ("unresponsive", "master", "ERROR: Child pid 9 appears hung! Killing it hard."),
    ("unresponsive", "schedd", "Return from HandleReq <handle_q> (handler: 95.120s, sec: 0.001s, payload: 0.000s)"),
    ("unresponsive", "schedd", "Transaction::Commit(): fdatasync() took 45 seconds to run"),
    ("unresponsive", "schedd", "Negotiator gone, trying to use our local startd"),
    ("unresponsive", "shadow", f"(7.0) (9): Can't connect to queue manager: CEDAR:6001:Failed to connect to {ADDRESS}"),
    ("unresponsive", "negotiator", "    Failed to get reply from schedd"),
    ("unresponsive", "negotiator", "Couldn't fetch ads: communication error"),
    (
        "unresponsive",
        "negotiator",
        "  Negotiation with u@pool skipped because MAX_TIME_PER_CYCLE of 1200 secs exceeded",
    ),
    ("unresponsive", "collector", "QueryWorker: dropping low priority query request due to max pending workers of 50"),
    ("unresponsive", "procd", ": ERROR: Watcher pid 9 exited so procd is exiting. Bye."),
    ("node-down", "shadow", "(7.0) (9): Reconnect FAILED: Job disconnected too long: JobLeaseDuration (2400) expired"),
    ("unkillable", "startd", "slot1: starter (pid 9) is not responding to the request to hardkill its job."),
    ("double-run", "dagman", "BAD EVENT: job (8.0.0) executing, total end count != 0 (1)"),
    ("loop", "schedd", "Match for cluster 7 has had 5 shadow exceptions, relinquishing."),
    ("undeliverable", "schedd", f"Failed to send REQUEST_CLAIM to startd slot1@n1 {ADDRESS} for u: SECMAN:2003:TCP"),
    ("undeliverable", "startd", "slot1: State change: match timed out"),
    ("undeliverable", "dagman", "Job submit try 1/6 failed, will try again in >= 1 second."),
    (
        "communication",
        "collector",
        "PERMISSION DENIED to u@x from host 192.0.2.1 for command 0: reason: no ALLOW entry",
    ),
    ("communication", "startd", "ERROR: AUTHENTICATE:1003:Failed to authenticate with any method"),
    ("out-of-resources", "starter", "Failed to write output file: No space left on device"),
    ("out-of-resources", "starter", "WARNING: Thin pool used by startd (vg/pool) is out of space; writes will pause"),
    ("out-of-resources", "schedd", "**** PANIC -- OUT OF FILE DESCRIPTORS at line 7 in reli_sock.cpp"),
    ("lost-job", "schedd", "WARNING: Encountered corrupt log record 12 (byte offset 345)"),
    ("lost-job", "schedd", "Job 7.0 has no Owner attribute.  Removing...."),
    ("unknown-error", "schedd", "ERROR: the flux table is upside down"),
    ("unknown-error", "startd", "slot1: Failed to polish the slot"),
    ("unknown-error", "startd", "(D_ERROR) The flux table is upside down"),
]


@pytest.mark.parametrize(("kind", "writer", "message"), TROUBLES)
def test_trouble_is_named_and_quoted(log, kind, writer, message):
    ran = log(writer, message)
    (incident,) = ran.results[0]["incidents"]
    assert (ran.status, incident["kind"]) == (3, kind)
    assert incident["quotes"][0]["text"] == f"{STAMP} {message}"


def test_a_full_spool_is_named_beside_the_crash_that_it_caused(log):
    ran = log("schedd", fatal("write to /spool/job_queue.log failed, errno = 28", "classad_log.cpp"))
    assert (ran.status, kinds(ran)) == (1, ["crash", "out-of-resources"])


@pytest.mark.parametrize("line", ["Error: the flux table is upside down", fatal("Odd state", "/b/condor_utils/x.cpp")])
@pytest.mark.parametrize("before", ["Reconfig done", f"Started shadow for job 7.0 on slot1@n1 {ADDRESS} for u"])
def test_an_error_with_no_stamp_stops_a_pass(log, before, line):
    assert log("schedd", before, unstamped=[line]).status in (1, 3)


@pytest.mark.parametrize(
    ("kind", "message", "few", "many"),
    [
        ("node-down", '\t\t**** Removing stale ad: "< slot1@n{n} , 192.0.2.{n} >"', 2, 12),
        ("communication", "Failed to start non-blocking update to <192.0.2.1:9618>.", 1, 6),
        ("communication", "condor_write(): Socket closed when trying to write 13 bytes to <192.0.2.{n}:1>", 9, 60),
        ("undeliverable", "Request was NOT accepted for claim slot1@n{n} <192.0.2.{n}:1> for u 7.0", 3, 12),
    ],
)
def test_some_errors_are_trouble_only_in_numbers(log, kind, message, few, many):
    assert kinds(log("schedd", *(message.format(n=n) for n in range(few)))) == []
    assert kinds(log("schedd", *(message.format(n=n) for n in range(many)))) == [kind]


@pytest.mark.parametrize(("second", "named"), [("01", []), ("30", ["communication"])])
def test_daemons_may_start_before_their_collector(cli, tmp_path, second, named):
    for host in range(6):
        lines = [f"{STAMP} {it}" for it in (banner("startd"), *["Reconfig done"] * 9)]
        lines.append(f"02/03/26 10:00:{second} Failed to start non-blocking update to <192.0.2.1:9618>.")
        (tmp_path / f"n{host}.StartLog").write_text("\n".join(lines))
    assert kinds(cli("check", ".", "--json")) == named


@pytest.mark.parametrize(
    ("then", "is_named"),
    [
        ("13:00:00 slot1: Changing state and activity: Preempting/Killing -> Owner/Idle", True),
        ("13:00:00 Reconfig done", True),
        ("10:00:40 slot1: Changing state and activity: Preempting/Killing -> Owner/Idle", False),
        # The end of the kill is missing from the excerpt.
        ("13:00:00 slot1: Changing state: Owner -> Unclaimed", False),
        (f"13:00:00 {banner('startd')}", False),
    ],
)
def test_a_kill_that_does_not_end_is_named_with_its_duration(check, then, is_named):
    ran = check([f"{STAMP} slot1: Changing activity: Vacating -> Killing", f"02/03/26 {then}"])
    assert kinds(ran) == ["unkillable"] * is_named
    assert ("3 hours" in ran.out) == is_named


def test_a_lost_job_names_its_execute_host(log):
    accepted = f"(7.0) (9): Request to run on slot1_1@n4 {ADDRESS} was ACCEPTED"
    (incident,) = log("shadow", accepted, "(7.0) (9): JobLeaseDuration remaining: EXPIRED!").results[0]["incidents"]
    assert (incident["hosts"], incident["jobs"]) == (["n4"], ["7.0"])


HEALTHY = {
    "master": [
        "SharedPortEndpoint: failed to open /var/lock/condor/shared_port_ad: No such file or directory",
        'Started DaemonCore process "/usr/sbin/condor_schedd", pid and pgroup = 9',
        "Sent SIGTERM to SCHEDD (pid 9)",
        "The SCHEDD (pid 9) exited with status 0",
    ],
    "schedd": [
        "Loaded 0 job factories, 0 were paused, 0 failed to load",
        "Return from HandleReq <handle_q> (handler: 19.120s, sec: 0.001s, payload: 0.000s)",
        "Transaction::Commit(): fdatasync() took 6 seconds to run",
        "NewProc(): MAX_JOBS_PER_OWNER exceeded for u, submit failed.  Current total is 9.  Limit is 9.",
        "Shadow pid 9 for job 7.0 exited with status 102",
    ],
    "startd": [
        "VM-gahp server reported an internal error",
        "Error: can't find resource with ClaimId (<192.0.2.1:1>#1#2#...) -- perhaps this claim was already removed?",
        "slot1: max vacate time expired.  Escalating to a fast shutdown of the job.",
    ],
    "starter": [
        'FILETRANSFER: "/usr/libexec/condor/box_plugin.py -classad" did not produce any output, ignoring',
        "Error file: /var/lib/condor/execute/dir_9/_condor_stderr",
        "(pid:5) Error file: /home/u/job.error",
        "About to exec /home/u/run --on error",
        "Process exited, pid=9, status=1",
        "(7.0)  Failed to write ToE tag to .job.ad file (13): Permission denied",
        "Job was held due to OOM event: Job has gone over memory limit of 128 megabytes.",
    ],
    "shadow": [
        "(7.0) (9): Job 7.0 going into Hold state (code 13,2): Error from slot1@n1: SHADOW failed to send file(s): "
        "error reading from /home/u/in: (errno 2) No such file or directory",
        "(7.0) (9): Job 7.0 going into Hold state (code 47,0): The job exceeded allowed execute duration",
    ],
    "dagman": [
        "DAGMAN_LOG_ON_NFS_IS_ERROR setting: False",
        "Warning: failed to get attribute JobBatchName",
        " Done     Pre   Queued    Post   Ready   Un-Ready   Failed   Futile",
        "Node A job proc (8.0.0) failed with status 1.",
        "Retrying node A (retry #1 of 2)...",
        "**** condor_scheduniv_exec.7.0 (condor_DAGMAN) pid 5 EXITING WITH STATUS 0",
    ],
}


@pytest.mark.parametrize("writer", HEALTHY)
def test_a_healthy_log_has_no_incident(log, writer):
    assert kinds(log(writer, *HEALTHY[writer])) == []


def test_a_stack_trace_that_a_daemon_asked_for_is_no_crash(log):
    ran = log("schedd", "ERROR: WalkJobQueue called recursively!  Generating stack trace:", unstamped=STACK)
    assert (ran.status, kinds(ran)) == (3, ["unknown-error"])


@pytest.mark.parametrize(
    "stamp",
    ["2/3 10:00:00", "02/03 10:00:00 (pid:5)", "02/03/26 10:00:00.123 (D_ALWAYS)", "1770112800", "2026-02-03T10:00:00"],
)
def test_the_stamps_of_all_releases(check, stamp):
    assert check([f"{stamp} The SCHEDD (pid 9) exited with status 4"]).accused == {"no-daemon-crash"}


def test_a_stale_claim_in_a_mail_with_wrapped_lines_and_no_year(check):
    mail = """
        One slot takes no work. Its log is below.
        > 05/20 09:00:00 slot2: Changing activity: Busy -> Idle
        > 05/20 09:50:00 slot2: Changing state and activity: Claimed/Idle ->
        > Preempting/Vacating
    """
    (violation,) = check(mail).results[0]["violations"]
    assert (violation["invariant"], "slot2" in violation["subject"]) == ("no-stale-claim", True)


def test_a_crash_in_a_page_that_has_lost_its_line_breaks(check):
    error = fatal("unknown action (3)", "/b/src/condor_schedd.V6/schedd.cpp")
    ran = check([f"Steps: run it. {STAMP} (pid:9) {error} MasterLog: {STAMP} The SCHEDD (pid 9) exited with status 4"])
    assert (len(ran.results[0]["violations"]), ran.accused) == (1, {"no-daemon-crash"})


@pytest.mark.parametrize(("options", "status"), [([], 0), (["--promise", "idle_claim_time=10s"], 1)])
def test_a_short_idle_claim_is_judged_by_the_promise(check, options, status):
    lines = """
        2026-02-03T10:00:00.100 (pid:5) slot1_1: Changing activity: Busy -> Idle
        2026-02-03T10:00:30.100 (pid:5) slot1_1: Changing state and activity: Claimed/Idle -> Preempting/Vacating
    """
    assert check(lines, *options).status == status


def test_a_peaceful_shutdown_is_clean(log):
    started = 'Started DaemonCore process "/usr/sbin/condor_startd", pid and pgroup = 9'
    stopped = "Sent SIGTERM to STARTD (pid 9)", "The STARTD (pid 9) exited with status 0", "All daemons are gone."
    ran = log("master", started, "Got SIGTERM. Performing graceful shutdown.", *stopped)
    assert (ran.status, kinds(ran)) == (0, [])


OTHER_FILES = {
    "ProcLog": f"""
        {STAMP} : * condor_procd STARTING UP
        {STAMP} : PROC_FAMILY_GET_USAGE
        {STAMP} : GroupTracker (pid = 9): error reading from status file: No such process (3)
        {STAMP} : get_family_usage failure: family with root 9 not found
    """,
    "MatchLog": f"""
        {STAMP}       Matched 7.0 u@pool {ADDRESS} preempting none {ADDRESS} slot1@n1
        {STAMP}       Rejected 7.1 u@pool {ADDRESS}: no match found
    """,
    "XferStatsLog": f"{STAMP} (7.0) (9): File Transfer Upload: JobId: 7.0 files: 1 bytes: 9 seconds: 0.01 lost: 0",
    "KernelTuning.log": f"{STAMP} Not changing ROOT_MAXKEYS (/proc/sys/kernel/keys/root_maxkeys): new value <= old",
    "ScheddRestartReport": """
        The schedd head restarted at 02/03/26 10:00:00.
        0 reconnects failed
    """,
    "startd_history": """
        LastHoldReason = "Error from slot1@n1: Failed to open a file"
        *** Offset = 0 ClusterId = 7 ProcId = 0 Owner = "u" CompletionDate = 1770112800
    """,
    "transfer_history": """
        ***
        TransferSuccess = true
    """,
    ".schedd_address": f"""
        {ADDRESS}
        $CondorVersion: 24.0.1 2024-10-31 $
    """,
}


def test_the_other_files_of_the_log_folder_raise_no_incident(cli, tmp_path):
    for name, text in (OTHER_FILES | {"SchedLog": f"{STAMP} {banner('schedd')}"}).items():
        (tmp_path / name).write_text("".join(f"{line.strip()}\n" for line in text.strip().splitlines()))
    ran = cli("check", ".", "--json")
    assert (ran.status, kinds(ran)) == (0, [])
