"""The built-in folders know every state that their schedulers print, count each host once, and fit each version."""

import os
import re
import subprocess

import pytest

from gridquake.schedulers.folder import load_folder
from gridquake.schedulers.output import translate

# From HTCondor's proc.h, Slurm's job_state_string(), and Grid Engine's job_get_state_string().
STATES = {
    "htcondor": {
        "queued": "1:false 9:false 10:false",
        "running": "2:false 6:false",
        "cancelled": "3:false",
        "succeeded": "4:true",
        "failed": "4:false 8:false",
        "held": "5:false",
        "suspended": "7:false",
    },
    "slurm": {
        "queued": "PENDING CONFIGURING REQUEUED REQUEUE_FED EXPEDITING",
        "running": "RUNNING COMPLETING STAGE_OUT RESIZING SIGNALING",
        "held": "REQUEUE_HOLD SPECIAL_EXIT RESV_DEL_HOLD",
        "suspended": "SUSPENDED STOPPED",
        "succeeded": "COMPLETED",
        "cancelled": "CANCELLED",
        "failed": "FAILED TIMEOUT NODE_FAIL PREEMPTED BOOT_FAIL DEADLINE OUT_OF_MEMORY REVOKED",
    },
    "gridengine": {
        "queued": "qw hqw Rq hRq",
        "running": "r t Rr Rt hr dr dt dRr x dx",
        "held": "Eqw Ehqw ERq dEqw",
        "suspended": "s S T Rs ts St hs dS",
    },
}


def printed_by(scheduler, command, tmp_path, **clients):
    """Runs one of a folder's commands, with a shell script in place of each client."""
    for name, script in clients.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "AGENTS": "2"}
    script = load_folder(scheduler).file.commands[command].run
    done = subprocess.run(["sh", "-c", script], env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout.strip()


@pytest.mark.parametrize("scheduler", STATES)
def test_every_state_of_a_job_is_known(scheduler):
    patterns, reason = load_folder(scheduler).file.output.states, "|None" * (scheduler == "slurm")
    wanted = {printed: state for state, its in STATES[scheduler].items() for printed in its.split()}
    assert {printed: translate(printed + reason, patterns, "states") for printed in wanted} == wanted


@pytest.mark.parametrize(
    "reason",
    ["JobHeldUser", "JobHeldAdmin", "JobHoldMaxRequeue", "launch failed requeued held", "job requeued in held state"],
)
def test_slurm_shows_a_hold_in_a_pending_jobs_reason(reason):
    assert translate(f"PENDING|{reason}", load_folder("slurm").file.output.states, "states") == "held"


@pytest.mark.parametrize(
    "activity", ["Busy", "Retiring", "Vacating", "Suspended", "Benchmarking", "Killing", "Cleaning"]
)
def test_an_htcondor_claim_is_idle_only_when_its_slot_is(activity):
    assert translate(activity, load_folder("htcondor").file.output.claim_states, "claim_states") == "busy"


def test_grid_engine_shows_a_hold_on_a_job_that_waits_to_be_rerun(tmp_path):
    row = "0.5 gridquake alice {} 01/01/2027 00:00:00 1"
    qstat = f"""echo 7 {row.format("hRq")}; case $* in *-s*) ;; *) echo 8 {row.format("hRq")} ;; esac"""
    rules = load_folder("gridengine").file.output
    rows = rules.job.regex.finditer(printed_by("gridengine", "status", tmp_path, qstat=qstat)[1])
    # Job 8 only waits for another job.
    assert {it["id"]: translate(it["state"], rules.states, "") for it in rows} == {"7": "held", "8": "queued"}


@pytest.mark.parametrize(
    ("second", "wanted"),
    [
        ("idle none", (0, "2 of 2 nodes are idle")),
        ("drain Low RealMemory", (1, "1 of 2 nodes are idle; agent-2 is drain (Low RealMemory)")),
    ],
)
def test_slurm_counts_a_node_of_two_partitions_once(tmp_path, second, wanted):
    rows = f"'agent-1 idle none' 'agent-1 idle none' 'agent-2 {second}' 'agent-2 {second}'"
    sinfo = f"printf '%s\\n' {rows} | case $* in *%N*) cat ;; *) cut -d' ' -f2 ;; esac"
    assert printed_by("slurm", "ready", tmp_path, sinfo=sinfo) == wanted


@pytest.mark.parametrize(
    ("version", "plugin"),
    [
        ("slurm-wlm 20.11.4", None),
        ("slurm-wlm 22.05.8", "cgroup/v1"),
        ("slurm 23.11.5", "cgroup/v1"),
        ("slurm-wlm 24.11.5", "disabled"),
    ],
)
def test_slurm_is_never_left_to_choose_the_plugin_for_cgroup_v2(tmp_path, version, plugin):
    # The rest of the script changes the host that it runs on.
    (choice,) = re.findall(r"(?ms)^case \$\(sinfo.*?^esac", (load_folder("slurm").path / "start.sh").read_text())
    script = f"sinfo() {{ echo {version}; }}; SLURM_CONF=./slurm.conf\n{choice}"
    subprocess.run(["sh", "-c", script], cwd=tmp_path, check=True)
    assert [it.read_text() for it in tmp_path.glob("cgroup.conf")] == ([f"CgroupPlugin={plugin}\n"] if plugin else [])
