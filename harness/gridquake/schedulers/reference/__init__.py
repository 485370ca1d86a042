"""The rest of the harness reaches the reference scheduler only through this package."""

from gridquake.reference.daemons import BUILD_VARIABLE
from gridquake.reference.defects import DEFECTS
from gridquake.reference.variants import VARIANTS

__all__ = ["BUILD_VARIABLE", "DEFECTS", "VARIANTS", "scenarios_for"]


def scenarios_for(invariant: str) -> list[str]:
    """Returns the built-in scenarios in which the invariant is known to catch a defect."""
    return list(dict.fromkeys(defect.scenario for defect in DEFECTS.values() if invariant in defect.invariants))
