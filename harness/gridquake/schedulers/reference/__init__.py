"""The harness's one way into the reference scheduler."""

from gridquake.reference.daemons import BUILD_VARIABLE
from gridquake.reference.defects import DEFECTS
from gridquake.reference.variants import VARIANTS

__all__ = ["BUILD_VARIABLE", "DEFECTS", "VARIANTS", "scenarios_for"]


def scenarios_for(invariant: str) -> list[str]:
    """The built-in scenarios in which it is known to catch a defect."""
    return list(dict.fromkeys(defect.scenario for defect in DEFECTS.values() if invariant in defect.invariants))
