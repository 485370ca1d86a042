"""The command-line adapter, against a runtime that answers from a list."""

import asyncio
from contextlib import suppress

import pytest

from gridquake.runtimes.protocol import HarnessError, Output
from gridquake.schedulers.command_line import CommandLineScheduler
from gridquake.schedulers.errors import Refusal
from gridquake.schedulers.folder import load_folder


class Scripted:
    site, shared = None, False

    def __init__(self, *statuses):
        self._statuses = list(statuses)
        self.owed = {}

    def ip(self, host):
        return "127.0.0.1"

    async def execute(self, call):
        return Output(self._statuses.pop(0), "", "")

    async def owe(self, key, undo):
        self.owed[key] = undo


def adapter(name, runtime):
    folder = load_folder(name)
    return CommandLineScheduler(folder.file, folder.topology, runtime)


@pytest.mark.parametrize(("statuses", "owes"), [((0, 1), True), ((1, 1), False)])
def test_a_refused_drain_leaves_the_undo_of_an_earlier_one(statuses, owes):
    scheduler = adapter("slurm", runtime := Scripted(*statuses))
    for _ in statuses:
        with suppress(Refusal):
            asyncio.run(scheduler.control_host("drain", "name", "agent-1"))
    assert any(runtime.owed.values()) == owes


def test_a_folder_may_take_away_only_the_claims_command(tmp_path):
    (tmp_path / "scheduler.yaml").write_text("extends: htcondor\ncommands: {claims: }")
    assert asyncio.run(adapter(str(tmp_path), Scripted(0)).look()) == []


def test_a_setting_that_the_scheduler_lacks_is_an_error_unless_the_promise_allows_for_it():
    scheduler = adapter("slurm", Scripted(0, 0))
    promises = scheduler.file.promises
    assert asyncio.run(promises["retry_cap"].resolve("retry_cap", scheduler.setting)).value == 5
    with pytest.raises(HarnessError, match=r"scheduler.yaml:\d+: the setting MessageTimeout is not in this scheduler"):
        asyncio.run(promises["reply_time"].resolve("reply_time", scheduler.setting))


def test_on_a_site_an_undrain_cannot_overtake_its_drain():
    class Site(Scripted):
        site, sent = True, []

        async def owe(self, key, undo):
            await asyncio.sleep(0.01 * bool(undo))
            await super().owe(key, undo)

        async def execute(self, call):
            self.sent.append("UNDRAIN" in call.script)
            return await super().execute(call)

    async def race(scheduler):
        await asyncio.gather(*(scheduler.control_host(verb, "name", "agent-1") for verb in ("drain", "undrain")))

    asyncio.run(race(adapter("slurm", runtime := Site(0, 0))))
    assert runtime.sent == [False, True]
