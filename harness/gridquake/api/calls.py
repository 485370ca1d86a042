"""Turns a Python test's calls into steps, to be performed now or noted for a lane."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from gridquake.history.errors import InputError
from gridquake.invariants.world import World
from gridquake.runner.run import Run
from gridquake.scenario import steps
from gridquake.scenario.yaml_file import Model, node_of

# A test's mistake is in the test, so pytest need not show our frames.
__tracebackhide__ = True
# While a function is called only to note its steps: those so far.
LANE: ContextVar[list[object] | None] = ContextVar("lane", default=None)
# Within the `with` block of a fault such as a reboot: its name.
OVER_ALREADY: ContextVar[str] = ContextVar("over_already", default="")
T = TypeVar("T")


def perform(run: Run, verb: str, **arguments: object) -> Any:
    """Goes through the same checks as a step in a file."""
    if fault := OVER_ALREADY.get():
        raise InputError(f"{fault} has healed itself before its `with` block begins; put this step after the block")
    if (lane := LANE.get()) is not None:
        return lane.append({verb: arguments})
    try:
        return run.perform(steps.decode_step(node_of({verb: arguments})))
    except InputError as error:
        raise InputError(str(error)) from None


def look(run: Run, reader: Callable[[World], T]) -> T:
    """At the present, and not as it was before the last command."""
    run.consult(lambda experiment: experiment.parts.observers.catch_up())
    return run.read(reader)


def noted(work: Callable[[], object]) -> list[object]:
    """The steps that a function would take."""
    lane: list[object] = []
    token = LANE.set(lane)
    try:
        work()
    finally:
        LANE.reset(token)
    return lane


def job_names(run: Run, name: str) -> list[str]:
    if LANE.get() is not None:
        raise InputError(
            f"a function for `together` or `when` is called at once, to note its steps, so it cannot look at job {name}"
        )
    return [member.name for member in run.plan.members(Model(), "", [name])]
