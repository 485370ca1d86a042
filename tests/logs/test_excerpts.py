"""Short excerpts as people paste them: the right incident, and no daemon named that the lines do not show."""

import pytest

STATUS = [
    "● sgemaster.service - the master",
    "   Loaded: loaded (/etc/systemd/system/sgemaster.service; enabled)",
    "   Active: failed (Result: signal) since Tue 2026-02-03 10:07:46 UTC; 1min ago",
    " Main PID: 42 (code=killed, signal=ABRT)",
    "Feb 03 10:07:19 head systemd[1]: Starting the master...",
]
TRACEJOB = ["Job: 7.head", "02/03/2026 10:00:00  S    unable to run job, send to MOM 'n1' failed"]
SLURM = "[2026-02-03T10:00:00.000] "
PBS = "02/03/2026 10:00:00;0001;PBS_Server;Svr;PBS_Server;LOG_ERROR::"


@pytest.mark.parametrize(
    ("lines", "kind", "words"),
    [
        (STATUS, "crash", "crashed"),
        ([*STATUS[:2], STATUS[2].replace("signal", "exit-code")], "cannot-start", "exited with an error"),
        ([f"{SLURM}update_node: node n1 state set to FAILING"], "node-drained", "failing"),
        ([f"{SLURM}error: Incomplete node data checkpoint file"], "lost-job", "saved state"),
        ([f"worker-1  | {SLURM}error: Nodes n1 not responding"] * 2, "node-down", "Nodes stopped answering"),
        (TRACEJOB, "undeliverable", "could not deliver"),
        ([f"{PBS}job nanny, exiting job '7.head' still exists, sending a SIGKILL"], "unkillable", "killed"),
        (["[2026-02-03T10:00:00.000] fatal: Unable to process configuration file"], "cannot-start", "The Slurm daemon"),
        (["[2026-02-03T10:00:00.000] fatal: This host not configured to run SlurmDBD"], "cannot-start", "slurmdbd"),
        (["02/03/2026 10:00:00|  main|h|E|commlib error: can't bind socket"], "cannot-start", "The Grid Engine daemon"),
        (["02/03/2026 10:00:00|  main|h|W|can't frobnicate"], "unknown-error", "does not know."),
        (["[2026-02-03T10:00:00.000] error: frobnicate: odd credential"], "unknown-error", "about connections"),
        (
            ["02/03/26 10:00:00 Caught signal 11: si_code=1", "Stack dump for process 7 at timestamp 1770112800"],
            "crash",
            "",
        ),
    ],
)
def test_the_worst_incident(check, lines, kind, words):
    (result,) = check(lines).results
    assert [it["kind"] for it in result["incidents"]].count(kind) == 1
    assert (result["incidents"][0]["kind"], words in result["incidents"][0]["what"]) == (kind, True)


def test_tracejob_names_its_job_and_host(check):
    ((incident,),) = (result["incidents"] for result in check(TRACEJOB).results)
    assert (incident["jobs"], incident["hosts"]) == (["7.head"], ["n1"])


def test_a_dag_that_fails_through_its_own_node_is_no_incident(check):
    lines = ["ERROR: the following job(s) failed:", "**** condor_dagman (condor_DAGMAN) pid 5 EXITING WITH STATUS 1"]
    assert check([f"02/03/26 10:00:00 {line}" for line in lines]).status == 0


def test_a_state_file_that_does_not_exist_yet_is_not_incomplete(check):
    missing = "Could not open node state file /s/node_state: No such file or directory"
    lines = [
        "slurmctld version 15.08.7 started on cluster c",
        f"error: {missing}",
        "error: Incomplete node data checkpoint file",
    ]
    assert check([SLURM + line for line in lines]).status == 0
