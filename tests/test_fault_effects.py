"""A fault that did nothing must not let a run pass."""

from copy import copy
from pathlib import Path

import pytest

from gridquake.history.errors import InputError
from gridquake.runner.errors import Abandoned
from gridquake.runtimes.sim.runtime import SimRuntime
from gridquake.scenario.faults import built_in_faults
from gridquake.scenario.steps import Watch

RUNNING = "wait: {job: job, is: running}"
CUT = "fault: {name: black-hole, host_of: job}"


@pytest.fixture
def run(cli):
    def run(*steps, options=()):
        Path("s.yaml").write_text("steps:\n- submit: job\n" + "".join(f"- {step}\n" for step in steps))
        (result,) = cli("run", "s.yaml", "--json", *options).results
        return result

    return run


@pytest.mark.parametrize(
    "steps",
    [
        [f"when: {{witness: job, is: running, steps: [{CUT}]}}"],
        [RUNNING, CUT],
        [RUNNING, CUT, "heal: all", "pause: 1m"],
        [RUNNING, "fault: {name: freeze-daemon, on: master, for: 0s}"],
        [RUNNING, "fault: {name: clock-forward, on: master}"],
    ],
)
def test_a_fault_that_is_healed_as_soon_as_it_is_made_is_inconclusive(run, steps):
    result = run(*steps, options=["--defect", "rerun-without-fencing"])
    assert (result["verdict"], "healed as soon as it was made" in result["reason"]) == ("inconclusive", True)


@pytest.mark.parametrize(
    "steps",
    [
        [CUT, "pause: 5s"],
        ["fault: {name: freeze-daemon, on: master, for: 50ms}"],
        ["fault: {name: kill-daemon, on: master}"],
        ["fault: {name: full-disk, on: master}", "submit: {as: refused, may_fail: true}"],
    ],
)
def test_a_short_fault_counts_if_it_had_time_or_met_a_command_or_killed(run, steps):
    assert run(RUNNING, *steps)["verdict"] == "passed"


def test_a_wasted_fault_does_not_hide_what_a_later_one_finds(run):
    steps = [RUNNING, CUT, "heal: all", CUT, "pause: promise.recovery_time", "pause: promise.start_time"]
    assert run(*steps, options=["--defect", "rerun-without-fencing"])["verdict"] == "violated"


def test_a_fault_of_names_that_no_daemon_looks_up_is_unsupported(run):
    met, missed = (run(RUNNING, f"fault: {{name: slow-names, on: {host}, for: 3s}}") for host in ("agent-1", "master"))
    assert (met["verdict"], missed["verdict"]) == ("passed", "unsupported")
    assert "no daemon on master looked a name up" in missed["reason"]


def test_a_fault_of_a_link_that_was_never_used_is_inconclusive(run):
    result = run(RUNNING, "fault: {name: lost-reply, on: master, peers: submit, for: 3s}")
    assert (result["verdict"], "not seen to take effect" in result["reason"]) == ("inconclusive", True)


def test_virtual_time_cannot_make_a_primitive_that_it_does_not_know():
    fault = copy(built_in_faults()["freeze-daemon"])
    fault.primitive = "added-later"
    assert not SimRuntime.can_make(fault)


def test_a_step_that_nothing_handles_is_an_error(trial):
    run = trial()
    with pytest.raises(Abandoned):
        run.run.perform(Watch())
    assert run.conclude().verdict == "error"


@pytest.mark.parametrize("name", ["slow-names", "clock-forward", "full-disk"])
def test_a_fault_whose_effect_could_not_be_seen_is_refused_once_the_cluster_has_started(trial, name):
    cluster = trial().cluster
    cluster.submit().wait("running")
    with pytest.raises(InputError, match=rf"as in chaos\(faults='{name}'\)"), cluster.fault(name, "agent-1"):
        pass
