"""A command-line scheduler says which attempts it has preempted, through the command `preemptions`."""

import asyncio

import pytest
from test_scheduler_states import printed_by

from gridquake.history.events import AttemptEnded, JobSeen
from gridquake.runtimes.protocol import Output
from gridquake.scenario.catalogue import payloads
from gridquake.schedulers.command_line import CommandLineScheduler
from gridquake.schedulers.folder import load_folder
from gridquake.schedulers.protocol import JobRequest


class Slurm:
    """A runtime in which the job 7 was submitted, and the test chooses what each look is told."""

    site, shared = None, False

    def __init__(self):
        folder = load_folder("slurm")
        self._names = {command.run: name for name, command in folder.file.commands.items()}
        self._scheduler = CommandLineScheduler(folder.file, folder.topology, self)
        self._answers, self.asked = {"submit": "job 7"}, []
        asyncio.run(self._scheduler.submit(JobRequest("j", 1, payloads()["succeed"], "alice", None, [], True, [])))
        self.look("RUNNING", 0)

    def argv(self, payload, name):
        return ["true"]

    async def owe(self, key, undo):
        pass

    async def execute(self, call):
        self.asked.append(name := self._names.get(call.script, "submit"))
        if isinstance(answer := self._answers.get(name, ""), OSError):
            raise answer
        return Output(0, answer, "")

    def look(self, state, requeues, preemptions=""):
        self._answers = {"status": f"7|{state}|None||{requeues}", "preemptions": preemptions}
        seen = asyncio.run(self._scheduler.look())
        return [getattr(it, "outcome", None) or it.state for it in seen if isinstance(it, AttemptEnded | JobSeen)]


@pytest.mark.parametrize(
    ("state", "requeues", "preemptions", "seen"),
    [
        ("PENDING", 1, "7 12:00", ["preempted", "queued"]),
        ("PREEMPTED", 0, "7 12:00", ["preempted", "failed"]),
        ("RUNNING", 3, "7 12:00\n\n7 12:01", ["preempted", "preempted", "requeued"]),
        ("PENDING", 1, "70 12:00", ["requeued", "queued"]),
        ("PENDING", 1, ConnectionError("the master is off"), ["requeued", "queued"]),
    ],
)
def test_each_line_explains_the_end_of_one_attempt(state, requeues, preemptions, seen):
    assert Slurm().look(state, requeues, preemptions) == seen


def test_an_old_preemption_does_not_explain_a_later_requeue():
    slurm = Slurm()
    assert slurm.look("RUNNING", 1, "7 12:00") == ["preempted"]
    assert slurm.look("RUNNING", 2, "7 12:00") == ["requeued"]
    # The record may have been rotated.
    assert slurm.look("RUNNING", 3, "7 12:05") == ["preempted"]


def test_the_command_does_not_run_while_all_goes_well():
    slurm = Slurm()
    assert slurm.look("COMPLETED", 0) == ["succeeded"]
    assert "preemptions" not in slurm.asked


def test_htcondor_tells_a_preemption_from_any_other_eviction(tmp_path):
    lines = [
        "slot1: Remote job ID is 2.0",
        "slot2: Remote job ID is 2.1",
        "slot1_3: Remote job ID is 2.2",
        "slot1: State change: preempting claim based on machine rank",
        "slot1_3: State change: preempting claim based on user priority",
        "slot2: State change: received RELEASE_CLAIM command",
        "slot2: Changing state and activity: Claimed/Busy -> Preempting/Vacating",
        "slot1: Changing state and activity: Claimed/Busy -> Preempting/Vacating",
        "slot1_3: Changing activity: Retiring -> Busy",
        "slot1_3: Changing state and activity: Claimed/Busy -> Preempting/Vacating",
    ]
    (log := tmp_path / "StartLog").write_text("".join(f"01/05/27 12:00:00.100 (pid:51) {it}\n" for it in lines))
    printed = printed_by("htcondor", "preemptions", tmp_path, condor_q="echo agent-1", condor_fetchlog=f"cat {log}")
    assert printed == (0, "2.0 01/05/27 12:00:00.100")
