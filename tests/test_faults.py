"""Faults as users write and combine them, in virtual time."""

import asyncio
from pathlib import Path

import pytest

from gridquake import Fault
from gridquake.history.errors import InputError
from gridquake.history.events import DaemonExited, FaultHealed, FaultOrdered, FaultRepeated
from gridquake.history.primitives import NATURES
from gridquake.runner.errors import Abandoned
from gridquake.runtimes.sim.runtime import SimRuntime
from gridquake.scenario.faults import built_in_faults, parts_of

MODELLED = [name for name, fault in built_in_faults().items() if all(map(SimRuntime.can_make, parts_of(fault)))]


def striking(name):
    # Only the agents look names up.
    on = "agent" if name.endswith("names") else "master"
    steps = ["submit: a", "wait: {job: a, is: running}", f"fault: {{name: {name}, on: {on}, for: 1s}}"]
    Path("s.yaml").write_text("steps:\n" + "".join(f"- {step}\n" for step in steps))
    return "run", "s.yaml", "--json"


def test_every_primitive_has_a_named_fault():
    assert {fault.primitive for fault in built_in_faults().values()} - {None} == NATURES.keys() - {"script"}


@pytest.mark.parametrize("name", MODELLED)
def test_a_fault_that_is_made_to_do_nothing_is_inconclusive(cli, monkeypatch, name):
    async def do_nothing(self, fault):
        pass

    assert cli(*striking(name)).status == 0
    monkeypatch.setattr(SimRuntime, "inject", do_nothing)
    monkeypatch.setattr(SimRuntime, "heal", do_nothing)
    (result,) = cli(*striking(name)).results
    assert (result["verdict"], result["reason"]) == (
        "inconclusive",
        f"s.yaml:4: the fault {name} was not seen to take effect",
    )


def test_a_file_of_parts_is_found_beside_the_scenario(cli, tmp_path):
    (tmp_path / "faults").mkdir()
    (tmp_path / "faults/far.yaml").write_text("\ufeffprimitive: latency\r\ndelay: 50ms\r\n")
    (tmp_path / "faults/storm.yaml").write_text("parts: [far.yaml, freeze-daemon]")
    (result,) = cli(*striking("faults/storm.yaml")).results
    history = Path(result["dir"], "history.jsonl").read_text()
    assert (result["verdict"], history.count('"took_effect":true')) == ("passed", 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("primitive: latncy", "f.yaml:1: unknown value 'latncy'; did you mean 'latency'"),
        ("primitive: latency", "latency needs delay"),
        ("primitive: drop\ndelay: 1s", "f.yaml:2: drop takes no delay"),
        ("primitive: lose\npercent: 100", "from 1 to 99"),
        ("primitive: script\ninject: 'true'\nundo: 'true'", "script needs check"),
        ("description: nothing", "either `primitive` or `parts`"),
        ("parts: [f.yaml]", "cannot be a part"),
        ("parts: [missing.yaml]", "there is no file"),
        ("format: 9\nprimitive: new", "needs a newer gridquake"),
    ],
)
def test_a_mistake_in_a_fault_is_found_before_anything_starts(cli, tmp_path, text, message):
    (tmp_path / "f.yaml").write_text(text)
    ran = cli(*striking("f.yaml"))
    assert (ran.status, message in ran.err, (tmp_path / "gridquake-out").exists()) == (2, True, False), ran.err


def test_a_crash_loop_goes_on_until_it_is_healed(trial):
    run = trial()
    job = run.cluster.submit(host="agent-1")
    with run.cluster.fault("crash-loop", "agent-2"):
        job.expect("running", for_="10s")
    job.expect("running", for_="10s")
    (healed,), exits = run.events(FaultHealed), run.events(DaemonExited)
    assert (len(exits) >= 9, exits[-1].latest < healed.latest, run.result.verdict) == (True, True, "passed")
    assert len(run.events(FaultRepeated)) == len(exits) - 1


def test_only_one_way_of_a_one_way_partition_is_cut(trial):
    cluster = trial().cluster
    with cluster.fault("one-way-partition", "agent-1", "master"):
        job = cluster.submit(host="agent-1")
        job.witness.wait("running")
        job.witness.wait("gone")


def test_a_fault_that_needs_the_cluster_set_up_says_so(trial):
    cluster = trial().cluster
    cluster.submit()
    with pytest.raises(InputError, match="chaos\\(faults='full-disk'\\)"), cluster.fault("full-disk", "master"):
        pass


@pytest.mark.parametrize(("works", "verdict"), [(True, "passed"), (False, "inconclusive")])
def test_a_fault_in_python(trial, works, verdict):
    calls = []

    class Drained(Fault):
        def inject(self, host):
            calls.append(host.drain())

        def took_effect(self, host):
            return works

        def undo(self, host):
            calls.append(host.undrain())

    run = trial()
    try:
        with run.cluster.fault(Drained(), "agent-1"):
            run.cluster.submit("succeed").wait("succeeded")
    except Abandoned:
        assert not works
    assert (run.conclude().verdict, len(calls)) == (verdict, 2)
    assert [event.name for event in run.events(FaultOrdered)] == ["Drained"]


def run_steps(cli, steps, *options, head=""):
    Path("s.yaml").write_text(f"{head}\nsteps:\n" + "".join(f"- {step}\n" for step in steps))
    return cli("run", "s.yaml", "--json", *options)


RUNNING = ["submit: {as: a, host: agent-1}", "wait: {job: a, is: running}"]


def test_a_kill_that_is_never_healed_excuses_no_later_crash(cli):
    steps = ["submit: {as: a, traits: local}", "fault: {name: kill-daemon, on: master}", "pause: 30s", "suspend: a"]
    assert run_steps(cli, steps, "--defect=crash-on-suspend").accused == {"no-daemon-crash"}


def test_a_backup_feels_its_masters_full_disk(cli):
    ran = run_steps(cli, [*RUNNING, "fault: {name: full-disk, on: master, for: 8s}"], head="backup: true")
    assert ran.status == 0, ran.err


def test_a_heal_waits_for_a_fault_that_another_lane_is_making(cli, monkeypatch):
    async def slowly(self, fault, inject=SimRuntime.inject):
        await asyncio.sleep(0.3)
        await inject(self, fault)

    monkeypatch.setattr(SimRuntime, "inject", slowly)
    ran = run_steps(cli, [*RUNNING, "together: [fault: {name: black-hole, on: agent-1}, heal: all]", "pause: 20s"])
    assert ran.results[0]["reason"].startswith("the fault black-hole was healed as soon as it was made")


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("freeze-daemon", "freeze-daemon", "inconclusive"),
        ("clock-forward", "clock-back", "inconclusive"),
        ("kill-daemon", "power-off", "passed"),
        ("black-hole", "black-hole", "passed"),
        ("slow-link", "freeze-daemon", "passed"),
    ],
)
def test_faults_that_overlap(cli, first, second, verdict):
    faults = [f"fault: {{name: {first}, on: agent-1, as: first}}", f"fault: {{name: {second}, on: agent-1}}"]
    assert run_steps(cli, [*RUNNING, *faults, "pause: 1s", "heal: first"]).results[0]["verdict"] == verdict


def test_a_fault_outside_a_with_statement_is_no_pass(trial):
    run = trial()
    run.cluster.partition("agent-1")
    run.cluster.submit("succeed").wait("succeeded")
    assert (run.conclude().verdict, "`with`" in run.result.reason) == ("inconclusive", True)
