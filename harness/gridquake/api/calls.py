"""Turns a Python test's calls into steps. A step is performed at once, or is noted for `together` or `when`."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from gridquake.history.errors import InputError
from gridquake.invariants.world import World
from gridquake.runner.run import Run
from gridquake.scenario import steps
from gridquake.scenario.yaml_file import Model, node_of

# A mistake is in the user's test, so pytest does not need to show this module's frames.
__tracebackhide__ = True
# The steps noted so far, while a function is being called only to note its steps.
LANE: ContextVar[list[object] | None] = ContextVar("lane", default=None)
# The name of a fault that has healed itself, such as a reboot, while the test is in that fault's `with` block.
OVER_ALREADY: ContextVar[str] = ContextVar("over_already", default="")
T = TypeVar("T")


def perform(run: Run, verb: str, **arguments: object) -> Any:
    """Performs or notes one step. The step gets the same checks as a step in a file."""
    if fault := OVER_ALREADY.get():
        raise InputError(f"{fault} has healed itself before its `with` block begins; put this step after the block")
    if (lane := LANE.get()) is not None:
        return lane.append({verb: arguments})
    try:
        return run.perform(steps.decode_step(node_of({verb: arguments})))
    except InputError as error:
        raise InputError(str(error)) from None


def look(run: Run, reader: Callable[[World], T]) -> T:
    """Reads the cluster's state after bringing the state up to date, so that the last command is included."""
    run.consult(lambda experiment: experiment.parts.observers.catch_up())
    return run.read(reader)


def noted(work: Callable[[], object]) -> list[object]:
    """Returns the steps that a function would take, without performing them."""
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
