"""A fault that is in place counts only if it reaches a daemon."""

from pathlib import Path

import pytest

from gridquake.runner.steps import faults

pytestmark = pytest.mark.usefixtures("engine")
UNCHECKED = "primitive: script\ninject: 'true'\ncheck: 'true'\nundo: 'true'"


def run_on_toy(cli, *steps):
    """The toy's daemon is a shell. It loads libfaketime, but never asks for the time or looks a name up."""
    cli("init", "toy")
    steps = ["submit: {as: a, payload: succeed}", *steps, "wait: {job: a, is: succeeded}"]
    Path("s.yaml").write_text("steps:\n" + "".join(f"- {step}\n" for step in steps))
    (result,) = cli("run", "s.yaml", "--scheduler=toy", "--json").results
    return result


def test_a_clock_and_names_that_only_other_programs_use_are_unsupported(cli):
    result = run_on_toy(
        cli,
        "fault: {name: clock-forward, on: master}",
        "fault: {name: failing-names, on: master}",
        "run: {host: master, command: 'date; ! getent hosts elsewhere'}",
    )
    assert result["verdict"] == "unsupported", result["reason"]
    assert "no daemon on host read the stepped clock" in result["reason"]
    assert "no daemon on host looked a name up" in result["reason"]


@pytest.mark.long
def test_a_script_whose_check_succeeds_without_it_is_inconclusive(cli, monkeypatch):
    monkeypatch.setattr(faults, "CONFIRM_S", 0.1)
    Path("own.yaml").write_text(UNCHECKED)
    result = run_on_toy(cli, "fault: {name: own.yaml, on: master}")
    assert (result["verdict"], "not seen to take effect" in result["reason"]) == ("inconclusive", True)
