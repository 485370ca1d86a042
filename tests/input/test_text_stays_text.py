"""The built-in folders' commands, run by a real shell against stand-ins for the schedulers' clients."""

import asyncio
import os
import subprocess
from dataclasses import replace

import pytest

from gridquake.history.secrets import mask
from gridquake.runtimes.protocol import Output
from gridquake.scenario.catalogue import payloads
from gridquake.schedulers.command_line import CommandLineScheduler
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.folder import load_folder
from gridquake.schedulers.protocol import JobRequest

ODD = ["$HOME", "$(id)", "`id`", "a;b", "'", '"', "*", "\\n", "-x"]
REQUEST = JobRequest("job", 1, payloads()["succeed"], "alice", "agent-1", [], True, [])


class Clients:
    """A runtime whose programs note their arguments and their input, and then do as they are told."""

    site, shared = None, False

    def __init__(self, folder, **scripts):
        self.folder = folder
        self.environment = {"PATH": f"{folder}:{os.defpath}", "HOME": str(folder), "RUN_FOLDER": str(folder)}
        for name, script in scripts.items():
            (folder / name).write_text(f'#!/bin/sh\n{{ printf "%s\\n" "$@"; cat; }} >>"{folder}/heard"\n{script}\n')
            (folder / name).chmod(0o700)

    def adapter(self, name):
        folder = load_folder(name)
        return CommandLineScheduler(folder.file, folder.topology, self)

    def heard(self):
        return (self.folder / "heard").read_text().splitlines()

    def argv(self, payload, job):
        return payload.argv(job)

    def ip(self, host):
        return "127.0.0.1"

    async def owe(self, key, undo):
        pass

    async def execute(self, call):
        argv = ["sh", "-c", call.command_line({})]
        done = subprocess.run(argv, env=self.environment, cwd=self.folder, input="", capture_output=True, text=True)
        return Output(done.returncode, done.stdout, done.stderr)


@pytest.mark.parametrize("name", ["slurm", "gridengine", "htcondor"])
def test_options_reach_the_client_as_they_were_written(tmp_path, name):
    clients = Clients(tmp_path, sbatch="echo 7", qsub="echo 7", condor_submit="echo 7.0 - 7.0")
    options = ODD + ["END", "two words"] * (name != "gridengine")
    assert asyncio.run(clients.adapter(name).submit(replace(REQUEST, options=options))).ids in (["7"], ["7.0"])
    assert [line for line in clients.heard() if line in options] == options


def test_a_trait_is_not_taken_for_one_that_is_a_part_of_its_name(tmp_path):
    clients = Clients(tmp_path, condor_submit="echo 7.0 - 7.0")
    asyncio.run(clients.adapter("htcondor").submit(replace(REQUEST, traits=["never-moves-files"])))
    assert not list(tmp_path.glob("input.*"))


@pytest.mark.parametrize(
    ("name", "commands", "said"),
    [
        ("slurm", ["setting", "slots", "closed", "status"], "Unable to contact slurm controller"),
        ("gridengine", ["slots", "closed", "status"], "error: commlib error: got select error"),
        ("htcondor", ["setting", "slots", "claims", "status", "drain", "shutdown"], "-- Failed to fetch ads from: x"),
    ],
)
def test_a_client_that_fails_gives_no_empty_answer(tmp_path, name, commands, said):
    programs = ("scontrol", "sinfo", "squeue", "qstat", "condor_config_val", "condor_status", "condor_q")
    adapter = Clients(tmp_path, **dict.fromkeys(programs, f"echo '{said}' >&2; exit 1")).adapter(name)
    for command in commands:
        with pytest.raises(ConnectionError):
            asyncio.run(adapter.run(adapter.call(command, {"BY": "address", "SETTING": "A", "HOST_NAME": "a"})))


def test_no_order_goes_to_an_empty_address(tmp_path):
    clients = Clients(tmp_path, condor_status="", condor_off="")
    with pytest.raises(Refusal, match="no address"):
        asyncio.run(clients.adapter("htcondor").control_host("shutdown", "address", "agent-1"))
    assert "-peaceful" not in clients.heard()


@pytest.mark.parametrize(
    ("status", "error"), [(1, Refusal), (229, Refusal), (124, ConnectionError), (137, ConnectionError)]
)
def test_a_client_that_was_cut_short_has_not_refused(tmp_path, status, error):
    with pytest.raises(error):
        asyncio.run(Clients(tmp_path, scancel=f"exit {status}").adapter("slurm").control_jobs("cancel", "job", "7", ""))


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("echo '40 * 60'", "2400"),
        ("echo 20", "20"),
        ("echo 'Not defined: A' >&2; exit 1", ""),
        ("echo '$(id)'", "$(id)"),
    ],
)
def test_a_setting_of_htcondor_may_be_a_sum_or_be_missing(tmp_path, script, value):
    assert asyncio.run(Clients(tmp_path, condor_config_val=script).adapter("htcondor").setting("A")) == value


def test_the_defaults_and_language_of_a_login_do_not_reach_squeue(tmp_path):
    clients = Clients(tmp_path, squeue='echo "$SQUEUE_PARTITION/$LC_ALL"')
    clients.environment |= {"SQUEUE_PARTITION": "gpu", "LC_ALL": "POSIX"}
    adapter = clients.adapter("slurm")
    assert (asyncio.run(adapter.run(adapter.call("status"))), "--all" in clients.heard()) == ("/C", True)


@pytest.mark.parametrize(
    "line",
    [
        'ClaimId = "<10.0.0.2:9618?sock=startd_1>#1798791000#3#[Encryption=\\"YES\\";]{}"',
        "CONDOR_PRIVATE_INHERIT=FamilySessionKey:family:host:7:1798791000#[Integrity=YES;]{}",
        'TransferKey = "1#{}"',
        "SLURM_JWT=eyJhbGciOiJIUzI1NiJ9.eyJzdW4iOiJhbGljZSJ9.{}",
        "StoragePass={}",
        "auth_token: Bearer {}",
        "JobCompPass             = {}",
        "cred: MUNGE:AwQFAAD{}:",
        "env_list: A=1,DB_PASSWORD={},B=2",
        "password = 'two {} words'",
        '{{"api_key": "two {} words"}}',
        "-----BEGIN RSA PRIVATE KEY-----\nMIIE{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(line):
    masked = mask(line.format("0f1e2d3c4b5a6978"))
    assert ("0f1e2d3c" in masked, masked[:4], mask(masked)) == (False, line.format("")[:4], masked)


def test_what_is_no_secret_is_left():
    line = "AuthType=auth/munge MUNGE: failed; job 7.0 on slot1@agent-1 <10.0.0.2:9618> passed; no token\nuser: alice"
    assert mask(line) == line
